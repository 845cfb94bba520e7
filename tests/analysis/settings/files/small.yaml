width: 8
rate: 1e-3
model:
  hidden: 16
  sizes: [4, 5]
  kernel: "(3, 2)"
