"""Types the batches of a `DataLoader` from its dataset, as default collation makes them."""

from __future__ import annotations

from typing import Final

from mypy.maptype import map_instance_to_supertype
from mypy.nodes import CallExpr, Expression
from mypy.plugin import FunctionContext
from mypy.types import CallableType, Instance, TupleType, Type, TypedDictType, get_proper_type

from typedtorch.mypy_plugin.expression_reader import ExpressionReader
from typedtorch.mypy_plugin.internals import Checker
from typedtorch.mypy_plugin.origins import Tracer
from typedtorch.mypy_plugin.results import ResultWriter
from typedtorch.mypy_plugin.session import Session
from typedtorch.mypy_plugin.syntax import argument, has_star_arguments, is_self
from typedtorch.mypy_plugin.tensor_types import ANY, TypeBuilder, forget, is_tensor
from typedtorch.mypy_plugin.type_reader import TypeReader
from typedtorch.rules.sizes import of_rank
from typedtorch.rules.values import NONE, ArrayValue, Scalar, TensorValue

_DATASETS: Final = "torch.utils.data.dataset"
_OF_NUMBER: Final = {"bool": "bool", "int": "int64", "float": "float64"}
_MAX_NESTING: Final = 4


def type_loader(session: Session, ctx: FunctionContext) -> Type:
    loader, call = get_proper_type(ctx.default_return_type), ctx.context
    if not isinstance(loader, Instance) or len(loader.args) < 2 or not isinstance(call, CallExpr):
        return loader
    checker = Checker(ctx.api)
    scope = session.scope(checker)
    reader = ExpressionReader(scope, checker)
    dataset, collate = argument(call, "dataset", 0), argument(call, "collate_fn", 6)
    batch_size = argument(call, "batch_size", 1)
    size_type = checker.type_of(batch_size) if batch_size else None
    is_batched = not batch_size or isinstance(TypeReader().read(size_type), Scalar)
    is_default = not has_star_arguments(call) and (not collate or reader.read(collate) == NONE)
    batch = _batch(session, checker, dataset) if dataset and is_batched and is_default else ANY
    patches = (
        scope.module.bindings.of_attribute.get(name, []) for name in ("collate_fn", "tensors")
    )
    if any(not is_self(getattr(s.target, "expr", None)) for stores in patches for s in stores):
        batch = ANY
    # A sampler may give lists of indices, which add a dimension.
    batch = forget(batch, dtype=False, rank=argument(call, "sampler", 3) is not None)
    return loader.copy_modified(args=[loader.args[0], batch])


def _batch(session: Session, checker: Checker, dataset: Expression) -> Type:
    scope = session.scope(checker)
    source = checker.type_of(dataset)
    if not isinstance(source, Instance) or not source.type.has_base(f"{_DATASETS}.Dataset"):
        return ANY
    if source.type.fullname == f"{_DATASETS}.TensorDataset":
        origin = Tracer(scope, checker).origin(dataset)
        if (
            origin is None
            or origin.cls is not source.type
            or has_star_arguments(origin.constructor)
        ):
            return ANY
        # Stacking rows gives back the rank of the tensors that they came from.
        values = map(ExpressionReader(scope, checker).read, origin.constructor.args)
        return _as_list(
            session.types,
            [
                ResultWriter(session.types).write(v, ANY) if isinstance(v, TensorValue) else ANY
                for v in values
            ],
        )
    return _collated(session.types, _sample(checker, source, dataset))


def _sample(checker: Checker, dataset: Instance, context: Expression) -> Type:
    if (many := dataset.type.get("__getitems__")) and not (many.fullname or "").startswith(
        "torch."
    ):
        return ANY
    is_iterable = dataset.type.has_base(f"{_DATASETS}.IterableDataset")
    method = checker.member_type(dataset, "__iter__" if is_iterable else "__getitem__", context)
    returned = get_proper_type(method.ret_type) if isinstance(method, CallableType) else ANY
    if not is_iterable:
        base = next(cls for cls in dataset.type.mro if cls.fullname == f"{_DATASETS}.Dataset")
        return returned if returned != ANY else map_instance_to_supertype(dataset, base).args[0]
    return returned.args[0] if isinstance(returned, Instance) and returned.args else ANY


def _collated(types: TypeBuilder, sample: Type, depth: int = 0) -> Type:
    sample = get_proper_type(sample)
    if depth > _MAX_NESTING:
        return ANY
    if isinstance(sample, TupleType):
        if sample.partial_fallback.type.fullname != "builtins.tuple":
            return ANY
        return _as_list(types, [_collated(types, item, depth + 1) for item in sample.items])
    if isinstance(sample, TypedDictType):
        fields = [_collated(types, item, depth + 1) for item in sample.items.values()]
        return sample.copy_modified(item_types=fields, fallback=sample.create_anonymous_fallback())
    if isinstance(sample, Instance) and sample.type.fullname == "builtins.dict":
        return sample.copy_modified(
            args=[sample.args[0], _collated(types, sample.args[1], depth + 1)]
        )
    value = TypeReader().read(sample)
    if isinstance(value, Scalar) and len(value.kinds) == 1 and min(value.kinds) in _OF_NUMBER:
        value = TensorValue(frozenset({_OF_NUMBER[min(value.kinds)]}), of_rank(0))
    if not isinstance(value, (TensorValue, ArrayValue)):
        return ANY
    stacked = TensorValue(value.dtypes, of_rank(None if value.rank is None else value.rank + 1))
    batch = get_proper_type(ResultWriter(types).write(stacked, ANY))
    if is_tensor(batch) and is_tensor(sample) and sample.args:
        return batch.copy_modified(args=[sample.args[0], batch.args[1]])
    return batch


def _as_list(types: TypeBuilder, items: list[Type]) -> Type:
    """Collation turns a tuple into a list, whose items keep their places."""
    return TupleType(items, types.instance("builtins.list"))
