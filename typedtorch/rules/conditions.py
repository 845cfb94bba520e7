"""What tells the overloads of an op apart."""

from typedtorch.rules.arguments import Arguments
from typedtorch.rules.parts import Condition, Part
from typedtorch.rules.values import OBJECT, UNKNOWN, TensorValue


def given(name: str) -> Condition:
    return Part(f"`{name}`", lambda call: call.is_given(name))


def is_set(name: str, default: bool = False) -> Condition:
    return Part(f"`{name}`", lambda call: call.flag(name, default))


def all_set(names: str, default: bool) -> Condition:
    def apply(call: Arguments) -> bool | None:
        flags = {call.flag(name, default) for name in names.split()}
        return False if False in flags else None if None in flags else True

    return Part(" and ".join(f"`{name}`" for name in names.split()), apply)


def is_a(name: str, kind: type, label: str) -> Condition:
    def apply(call: Arguments) -> bool | None:
        return None if call[name] in (UNKNOWN, OBJECT) else isinstance(call[name], kind)

    return Part(f"{label} `{name}`", apply)


def is_tensor(name: str) -> Condition:
    return is_a(name, TensorValue, "tensor")


def is_one_of(name: str, choices: str, default: str) -> Condition:
    def apply(call: Arguments) -> bool | None:
        text = call.text(name, default)
        return None if text is None else text in choices.split()

    return Part(f"`{name}` {choices.replace(' ', '/')}", apply)


def no(condition: Condition) -> Condition:
    def apply(call: Arguments) -> bool | None:
        holds = condition.apply(call)
        return None if holds is None else not holds

    return Part(f"no {condition.label}", apply)
