"""The rules of NumPy's functions, methods and operators, by the sections of its manual."""
