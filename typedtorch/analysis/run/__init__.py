"""Runs the analysis over a project, cached and in parallel, and selects what to report."""
