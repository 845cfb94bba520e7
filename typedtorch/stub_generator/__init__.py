"""Writes stubs for the installed torch. `pipeline.py` lists the steps in order."""
