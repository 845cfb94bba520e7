"""The rules of torch's ops, as plain Python: neither torch nor mypy is imported here."""

from typedtorch.rules.values import Call, Outcome


def has_rule(op: str) -> bool:
    return False


def evaluate(op: str, call: Call) -> Outcome:
    return Outcome()
