"""Publicly reported bugs, each checked in its repository at the faulty commit."""
