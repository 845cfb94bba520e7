"""`typedtorch check`: mypy with the plugin, and no set-up."""
