"""The commands `typedtorch check` and `typedtorch show`."""
