"""What runs inside a program: the only part of typedtorch that imports torch."""
