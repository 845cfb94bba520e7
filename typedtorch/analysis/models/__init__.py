"""What built-in and library code does, for the libraries whose source is not read.

Any call, keyword or attribute that a model does not know gives an unknown value.
"""
