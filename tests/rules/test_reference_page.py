from pathlib import Path

from typedtorch.rules.reference import page


def test_the_page_of_ops_is_up_to_date():
    committed = Path(__file__).parents[2] / "docs" / "ops.md"
    assert committed.read_text(encoding="utf-8") == page() + "\n", (
        "run `python -m typedtorch.rules.reference > docs/ops.md`"
    )
