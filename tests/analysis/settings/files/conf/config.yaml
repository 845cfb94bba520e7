defaults:
  - model: linear
  - _self_
width: 8
model:
  out_features: 3
