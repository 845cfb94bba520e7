"""Every form of annotation under every tool that reads annotations, postponed or not."""

import pickle
import typing

import pytest
import torch

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.", "ignore:The TorchScript type system")

ANNOTATIONS = [
    "Tensor[Float32]",
    "torch.Tensor[Float, Rank2]",
    "Tensor[Float32 | Float64]",
    "Tensor[Union[Float32, Int64], Rank1 | Rank2]",
    "Tensor[Float32] | Tensor[Int64]",
    "Union[Tensor[Float32], torch.Tensor[Int64]]",
    "Tensor[Any, tuple[int, ...]]",
    "Tensor[D]",
    "Tensor[D, S]",
    "Weights",
]
X = torch.arange(6.0).reshape(2, 3)


@pytest.fixture(params=ANNOTATIONS)
def load(request, load_source):
    """Import source text in which `ANNOTATION` is each form in turn."""
    return lambda source: load_source(source.replace("ANNOTATION", request.param))


FUNCTIONS = """
def double(x: ANNOTATION) -> ANNOTATION:
    y: ANNOTATION = x * 2
    return y

def nested(
    xs: list[ANNOTATION], old: Optional[ANNOTATION], new: ANNOTATION | None,
) -> tuple[ANNOTATION, dict[str, ANNOTATION]]:
    found: List[ANNOTATION] = []
    if old is not None:
        found.append(double(old))
    if new is not None:
        found.append(new)
    return xs[0], {"sum": torch.stack(found).sum(0)}

class Scale(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight: torch.nn.Parameter[Float32] = torch.nn.Parameter(torch.tensor(2.0))

    def forward(self, x: ANNOTATION) -> ANNOTATION:
        y: ANNOTATION = x * self.weight
        return y

class Pair(NamedTuple):
    left: ANNOTATION
    right: Optional[ANNOTATION]

def first(pair: Pair) -> ANNOTATION:
    return pair.left

@dataclasses.dataclass
class Batch:
    x: ANNOTATION
    mask: ANNOTATION | None = None

def with_inner_annotations(x: ANNOTATION) -> ANNOTATION:
    def inner(y: ANNOTATION, z: ANNOTATION | None = None) -> list[ANNOTATION]:
        return [y * 2]
    return cast(ANNOTATION, inner(x)[0])
"""


def test_script(load):
    module = load(FUNCTIONS)
    head, rest = torch.jit.script(module.nested)([X], X, X)
    assert head.equal(X) and rest["sum"].equal(X * 3)
    assert torch.jit.script(module.Scale())(X).equal(X * 2)
    assert torch.jit.script(module.first)(module.Pair(X, None)).equal(X)


# Postponed, TorchScript cannot read these with a plain Tensor either.
@pytest.mark.parametrize("load_source", [""], indirect=True)
def test_script_reads_class_attributes(load):
    module = load("""
        class Cached(torch.nn.Module):
            cache: Optional[ANNOTATION]

            def __init__(self):
                super().__init__()
                self.cache = None

            def forward(self, x: ANNOTATION) -> Optional[ANNOTATION]:
                old, self.cache = self.cache, x
                return old
    """)
    scripted = torch.jit.script(module.Cached())
    assert scripted(X) is None
    assert scripted(X * 2).equal(X)


def test_script_with_typed_module_containers(load_source):
    module = load_source("""
        class Stack(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layers = torch.nn.ModuleList[torch.nn.ReLU]([torch.nn.ReLU()])
                self.named: torch.nn.ModuleDict[torch.nn.ReLU] = torch.nn.ModuleDict()

            def forward(self, x):
                return self.layers[0](x)
    """)
    assert torch.jit.script(module.Stack())(-X).equal(X * 0)


def test_script_with_local_names(load_source):
    module = load_source("""
        def make():
            from typedtorch import Int32
            Local = TypeVar("Local")

            def add(x: Tensor[Int32], y: Tensor[Local] | None) -> Tensor[Int32 | Local]:
                return x if y is None else x + y
            return add
    """)
    assert torch.jit.script(module.make())(X, X).equal(X * 2)


def test_script_still_refuses_unknown_types(load_source):
    module = load_source("""
        def broken(x: Tensor[Float32]):
            y: Tuple[Tensor[Float32], Missing] = (x, x)
            return y
    """)
    with pytest.raises(RuntimeError, match="Unknown type name 'Missing'"):
        torch.jit.script(module.broken)


def test_script_leaves_indexing_alone(load_source):
    module = load_source("""
        def second(Buffer: List[int], either: Union[int, str, None]) -> int:
            return Buffer[1]
    """)
    assert torch.jit.script(module.second)([4, 5], "a") == 5


def test_script_does_not_guess_isinstance(load_source):
    module = load_source("""
        def is_long(x: Tensor) -> bool:
            return isinstance(x, Tensor[Int64])

        def by_alias(x: Tensor) -> bool:
            return isinstance(x, (int, Weights))

        def by_local_alias():
            Longs = Tensor[Int64]
            def test(x: Tensor) -> bool:
                return isinstance(x, Longs)
            return test

        def is_tensor(x: Union[int, Tensor]) -> bool:
            return isinstance(x, torch.Tensor)

        def guarded(x: Tensor) -> Tensor:
            if not torch.jit.is_scripting():
                assert isinstance(x, Tensor[Int64])
            return x
    """)
    for function in (module.is_long, module.by_alias, module.by_local_alias()):
        with pytest.raises(RuntimeError, match="compare the dtype instead"):
            torch.jit.script(function)
    assert torch.jit.script(module.is_tensor)(X)
    assert torch.jit.script(module.guarded)(X).equal(X)


def test_trace(load):
    assert torch.jit.trace(load(FUNCTIONS).Scale(), X)(X).equal(X * 2)


def test_compile(load):
    module = load(FUNCTIONS)
    compiled = torch.compile(module.with_inner_annotations, backend="eager", fullgraph=True)
    assert compiled(X).equal(X * 2)


@pytest.mark.parametrize("strict", [False, True])
def test_export(load, strict):
    program = torch.export.export(load(FUNCTIONS).Scale(), (X,), strict=strict)
    assert program.module()(X).equal(X * 2)


def test_fx(load, load_source):
    graph = torch.fx.symbolic_trace(load(FUNCTIONS).Scale())
    assert graph(X).equal(X * 2)
    # With postponed annotations, these fail with a plain Tensor too.
    if not load_source.is_postponed:
        assert pickle.loads(pickle.dumps(graph))(X).equal(X * 2)
        assert torch.jit.script(graph)(X).equal(X * 2)


def test_custom_op(load):
    module = load("""
        def body(
            x: ANNOTATION, many: list[ANNOTATION], some: Sequence[ANNOTATION | None],
            old: Optional[ANNOTATION],
        ) -> tuple[ANNOTATION, List[ANNOTATION]]:
            return x * 2, [x * 3]

        op = torch.library.custom_op(f"{__name__}::op", mutates_args=())(body)
    """)
    schema = torch.library.infer_schema(module.body, mutates_args=())
    assert schema == "(Tensor x, Tensor[] many, Tensor?[] some, Tensor? old) -> (Tensor, Tensor[])"
    assert module.op(X, [X], [None], None)[0].equal(X * 2)


def test_dataclasses_type_hints_and_pickle(load):
    module = load(FUNCTIONS + "\nannotation = ANNOTATION")
    annotation = module.annotation
    assert typing.get_type_hints(module.double) == {"x": annotation, "return": annotation}
    assert typing.get_type_hints(module.Batch) == {"x": annotation, "mask": annotation | None}
    assert pickle.loads(pickle.dumps(annotation)) == annotation
    assert pickle.loads(pickle.dumps(module.Batch(X))).x.equal(X)
    assert pickle.loads(pickle.dumps(module.Pair(X, X))).right.equal(X)


CHECKED = """
def make_scale():
    def triple(x):
        return x * 3

    class Scale(torch.nn.Module):
        @checked
        def forward(self, x: Tensor[D, Rank2]) -> Tensor[D, Rank2]:
            return triple(double(x))
    return Scale()

@checked
def double(x: Tensor[D]) -> Tensor[D]:
    return x * 2
"""


@pytest.mark.parametrize(
    "convert",
    [
        torch.jit.script,
        torch.fx.symbolic_trace,
        lambda model: torch.jit.trace(model, X),
        lambda model: torch.export.export(model, (X,), strict=False).module(),
        lambda model: torch.export.export(model, (X,), strict=True).module(),
    ],
    ids=["script", "fx", "trace", "export", "strict-export"],
)
def test_checked_forward_can_be_converted(load_source, convert):
    assert convert(load_source(CHECKED).make_scale())(X).equal(X * 6)


def test_export_runs_checks(load_source):
    with pytest.raises(TypeError, match="x: expected Float, got Int64"):
        torch.export.export(load_source(CHECKED).make_scale(), (X.long(),))


def test_checked_custom_op(load_source):
    module = load_source(CHECKED)
    op = torch.library.custom_op(f"{module.__name__}::double", mutates_args=())(module.double)
    assert op(X).equal(X * 2)
    with pytest.raises(TypeError, match="expected Float, got Int64"):
        op(X.long())
