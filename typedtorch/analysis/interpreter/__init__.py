"""Runs statements and expressions on partly known values.

The modules call each other as the grammar does, so they import each other as modules.
"""
