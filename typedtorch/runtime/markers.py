"""The dtype markers and rank aliases as run-time objects. Checkers see those of the stubs."""

from typing import TYPE_CHECKING

from typedtorch import dtypes

# The dtypes that each marker or family stands for.
MEMBERS: dict[type, dtypes.DTypes] = {}

if TYPE_CHECKING:
    from torch._typedtorch import *  # noqa: F403
else:

    def _define(name: str, base: type, members: dtypes.DTypes, doc: str) -> type:
        marker = globals()[name] = type(name, (base,), {"__module__": __name__, "__doc__": doc})
        MEMBERS[marker] = members
        return marker

    def _define_all() -> list[str]:
        root = _define("DType", object, dtypes.ALL, "Any dtype.")
        family_of = {}
        for name, members in dtypes.FAMILIES.items():
            family = _define(name, root, members, f"Any {name.lower()} dtype.")
            family_of |= dict.fromkeys(members, family)
        for dtype, name in dtypes.MARKERS.items():
            _define(name, family_of.get(dtype, root), frozenset({dtype}), f"`torch.{dtype}`.")
        ranks = {f"Rank{rank}": tuple[(int,) * rank] for rank in range(dtypes.MAX_RANK + 1)}
        globals().update(ranks)
        return [*(marker.__name__ for marker in MEMBERS), *ranks]

    __all__ = _define_all()
