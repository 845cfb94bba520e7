"""Command lines and files of settings."""
