"""Which of mypy's messages `typedtorch check` shows, tested on mypy's text without running it."""

import pytest

from typedtorch.check_command.messages import output_lines, parse_messages
from typedtorch.check_command.relevance import explain_blocker, is_relevant


def shown(*lines, hide_codes=False):
    return output_lines(filter(is_relevant, parse_messages(lines)), hide_codes=hide_codes)


@pytest.mark.parametrize(
    "text",
    [
        "mean needs floats  [torch-dtype]",
        'Incompatible return value type (got "Tensor[Int64]", expected "Tensor[Float]")  [misc]',
        'Argument 1 has incompatible type "list[Tensor[Any | SomeFloat, tuple[int]]]"  [arg-type]',
        'Argument 1 has incompatible type "dtype[Bool]"; expected "dtype[Float]"  [arg-type]',
        '(got "Tensor[Float64, Any]", expected "Tensor[F, Any]")  [return-value]',
        '(got "Tensor[Any, tuple[int, int]]", expected "Tensor[Any, tuple[()]]")  [return-value]',
        'Value of type variable "F" of "scale" cannot be "Int64"  [type-var]',
        'Type argument "int" of "Tensor" must be a subtype of "DType"  [type-var]',
        'Cannot find implementation or library stub for module named "torch"  [import-not-found]',
    ],
)
@pytest.mark.parametrize("place", ["a.py:3", "a.py:3:1:4:9", r"C:\my code\a.py:3"])
def test_shows(place, text):
    assert shown(f"{place}: error: {text}") == [f"{place}: error: {text}"]


@pytest.mark.parametrize(
    "text",
    [
        'Argument 1 has incompatible type "Float"; expected "Int"  [arg-type]',
        'Argument 1 has incompatible type "Column[Float]"; expected "list[Int64]"  [arg-type]',
        'Argument 1 has incompatible type "dtype[float64]"; expected "Float64DType"  [arg-type]',
        'Argument 1 has incompatible type "Parameter[IntRange]"  [arg-type]',
        '"Tensor[Any, Any]" has no attribute "Float"  [attr-defined]',
        '(got "Tensor[Any, tuple[int]]", expected "float")  [return-value]',
        '(expression has type "Tensor[Int64, tuple[()]]", variable has type "int")  [assignment]',
        '"FloatTensor" not callable  [operator]',
        'Name "torch-dtype" is not defined  [name-defined]',
        'Cannot find implementation or library stub for module named "torchaudio"  [import]',
    ],
)
def test_hides(text):
    assert shown(f"Tensor[Float]/a.py:3: error: {text}") == []


@pytest.mark.parametrize(("origin", "count"), [("typedtorch", 1), ("polars", 0)])
def test_a_marker_outside_a_tensor_counts_if_the_file_imports_ours(tmp_path, origin, count):
    file = tmp_path / "a.py"
    file.write_text(f"from {origin} import Float32\n")
    line = f'{file}:3: error: Argument 1 has incompatible type "Batch[Float32]"  [arg-type]'
    assert len(shown(line)) == count


def test_notes_excerpts_and_context_follow_their_error():
    lines = [
        'a.py: note: In function "unrelated":',
        "a.py:1: error: Unrelated  [misc]",
        "    excerpt",
        'a.py:1: note: About "Tensor[Float]"',
        'a.py: note: In function "train":',
        "a.py:5: error: Unrelated  [misc]",
        "a.py:6: error: First  [torch-dtype]",
        "    print('b.py:1: error: not a message')",
        "a.py:6: note: A hint",
        "a.py:7: error: Second  [torch-rank]",
        "a.py:8: error: Unrelated  [misc]",
        'a.py:8: note: Revealed type is "int"',
        "a.py:9: note: By default the bodies of untyped functions are not checked",
    ]
    assert shown(*lines) == [lines[index] for index in (4, 6, 7, 8, 9, 11)]


def test_codes_can_be_hidden_after_filtering():
    assert shown("a.py:1: error: Bad  [torch-dtype]", hide_codes=True) == ["a.py:1: error: Bad"]


def test_a_blocker_is_shown_without_the_unrelated_errors_around_it():
    missing, syntax = parse_messages(
        ["a.py:1: error: No stubs  [import-untyped]", "b.py:1: error: Invalid syntax  [syntax]"]
    )
    assert explain_blocker([missing, syntax]) == [syntax]
    assert explain_blocker([missing]) == [missing]
