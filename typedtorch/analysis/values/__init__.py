"""What the interpreter knows about a value, and how such knowledge is joined or forgotten."""
