import pytest
from plugin_harness import CONFIG, run_tool


@pytest.fixture(scope="session")
def check(tmp_path_factory):
    """Runs mypy with the plugin. All runs share a cache, so that torch is checked once."""
    folder = tmp_path_factory.mktemp("mypy")
    (folder / "mypy.ini").write_text(CONFIG)
    return lambda *arguments: run_tool(folder, *arguments)
