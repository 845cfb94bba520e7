"""How a rule gives up."""


class Unsupported(Exception):
    """The call raises, or has a form that its rule does not describe."""
