"""Measures a checker on released torch programs. README.md gives the method."""
