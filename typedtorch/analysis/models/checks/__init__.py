"""Mistakes that no rule of a single op can see, and the facts that they rest on."""
