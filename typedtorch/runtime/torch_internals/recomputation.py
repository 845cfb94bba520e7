"""Finding the calls of `torch.utils.checkpoint` that the running code is part of."""

import importlib
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple, TypeAlias

# torch's record of one checkpointed call, which lives until its backward pass is over.
Checkpoint: TypeAlias = Any

_C: Any = importlib.import_module("torch._C")
_MODULE = "torch.utils.checkpoint"


class Position(NamedTuple):
    """The innermost recomputation under way, and the checkpointed calls begun since."""

    recomputation: FrameType | None = None
    checkpoints: tuple[Checkpoint, ...] = ()


OUTSIDE = Position()


def current_position() -> Position:
    hooks = _pack_hooks()
    in_function_forward = not _C._is_fwd_grad_enabled()
    in_backward = _C._current_graph_task_id() != -1
    if not (hooks or in_function_forward or in_backward):
        return OUTSIDE
    checkpoints = _non_reentrant_checkpoints(hooks)
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_globals.get("__name__") == _MODULE:
            if frame.f_code.co_name in ("backward", "unpack_hook"):
                break
            if frame.f_code.co_name == "forward" and "run_function" in frame.f_code.co_varnames:
                checkpoints.append(frame.f_locals["ctx"])
        frame = frame.f_back
    return Position(frame, tuple(checkpoints))


def _pack_hooks_from_torch() -> list[Any]:
    """The hooks that pack this thread's saved tensors, innermost first."""
    # They are on a stack of which only the top can be read.
    autograd = _C._autograd
    hooks = []
    while (top := autograd._top_saved_tensors_default_hooks(True)) is not None:
        hooks.append(top)
        autograd._pop_saved_tensors_default_hooks()
    for pair in reversed(hooks):
        autograd._push_saved_tensors_default_hooks(*pair)
    return [pack for pack, _ in hooks]


def _track_pack_hooks() -> Callable[[], list[Any]]:
    """The same for an older torch, where not even the top can be read."""
    manager: Any = importlib.import_module("torch.autograd.graph").saved_tensors_hooks
    enter, leave = manager.__enter__, manager.__exit__
    thread = threading.local()

    def hooks() -> list[Any]:
        stack: list[Any] = vars(thread).setdefault("hooks", [])
        return stack

    def enter_tracked(self: Any) -> None:
        enter(self)
        hooks().insert(0, self.pack_hook)

    def leave_tracked(self: Any, *exception: object) -> None:
        del hooks()[:1]
        leave(self, *exception)

    manager.__enter__, manager.__exit__ = enter_tracked, leave_tracked
    return hooks


_can_read_hooks = hasattr(_C._autograd, "_top_saved_tensors_default_hooks")
_pack_hooks = _pack_hooks_from_torch if _can_read_hooks else _track_pack_hooks()


def _non_reentrant_checkpoints(pack_hooks: list[Any]) -> list[Checkpoint]:
    checkpoints = []
    for pack in pack_hooks:
        if getattr(pack, "__module__", None) == _MODULE:
            if pack.__qualname__.startswith("_recomputation_hook"):
                break
            cells = dict(zip(pack.__code__.co_freevars, pack.__closure__, strict=True))
            checkpoints.append(cells["frame"].cell_contents)
    return checkpoints


def wrap_recomputation(
    checkpoint: Checkpoint, wrap: Callable[[Callable[..., Any]], Callable[..., Any]]
) -> None:
    """Replace the function that this one call will run again by `wrap` of it."""
    name = "recompute_fn" if hasattr(checkpoint, "recompute_fn") else "run_function"
    setattr(checkpoint, name, wrap(getattr(checkpoint, name)))
