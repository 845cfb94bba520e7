import shutil

import pytest
from plugin_harness import CONFIG, run_tool


@pytest.fixture(scope="session")
def mypy_cache(tmp_path_factory):
    """Runs that share it check torch once."""
    return tmp_path_factory.mktemp("mypy_cache")


@pytest.fixture(scope="session")
def check(tmp_path_factory, mypy_cache):
    """Runs mypy with the plugin on copies of the files, which make a project of their own."""

    def check(files, *flags):
        folder = tmp_path_factory.mktemp("project")
        (folder / "mypy.ini").write_text(CONFIG)
        for file in files:
            shutil.copy(file, folder)
        return run_tool(folder, f"--cache-dir={mypy_cache}", *flags, ".")

    return check
