"""The rules, one module for each part of torch's manual."""
