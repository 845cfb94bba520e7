"""Finds and reads the files of a project, and resolves their imports."""
