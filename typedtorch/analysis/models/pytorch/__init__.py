"""torch's ops, modules, data and state."""
