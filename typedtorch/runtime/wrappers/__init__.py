"""torch's random functions that lack a working `generator` parameter, with one added."""
