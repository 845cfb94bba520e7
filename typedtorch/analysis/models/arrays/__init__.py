"""NumPy, and the libraries that give and take its arrays."""
