import pytest
from server_client import Editor


@pytest.fixture(scope="session")
def running_editor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    (folder / ".git").mkdir()
    with Editor(folder) as editor:
        yield editor


@pytest.fixture
def editor(running_editor):
    """One server serves all tests, so each also shows that it keeps nothing of the last."""
    editor = running_editor
    yield editor
    for uri in list(editor.texts):
        editor.close(uri)
    for path in list(editor.folder.rglob("*")):
        if path.is_file():
            editor.write(path.relative_to(editor.folder).as_posix(), None)
    editor.settle()
    editor.received.clear()
    assert not any(editor.published.values())
