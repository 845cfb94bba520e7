"""The runs that start from a function or a class, once the file's top level has run."""
