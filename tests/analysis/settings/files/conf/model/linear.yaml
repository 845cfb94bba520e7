_target_: torch.nn.Linear
in_features: ${width}
out_features: 100
