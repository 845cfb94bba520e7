width: 8
rate: 1e-3
model:
  inputs: ${width}
