"""The libraries that people train with."""
