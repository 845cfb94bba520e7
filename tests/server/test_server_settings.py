from server_samples import MEAN

HALVES = "import torch\nx = torch.rand(2)\n"


def test_a_changed_setting_takes_effect(editor):
    editor.open("main.py", HALVES)
    assert editor.hints("main.py") == {"x = torch.rand(2)": "float32 (2)"}
    editor.write("pyproject.toml", '[tool.typedtorch]\ndefault_dtype = "float64"\n')
    assert editor.hints("main.py") == {"x = torch.rand(2)": "float64 (2)"}


def test_disabled_codes_and_excluded_files_are_left_out(editor):
    for name in ("kept.py", "quiet.py", "vendor/other.py"):
        editor.write(name, MEAN)
    config = "[mypy]\nexclude = vendor/\n[mypy-quiet]\ndisable_error_code = torch-dtype\n"
    editor.write("mypy.ini", config)
    editor.settle()
    assert [uri for uri, errors in editor.published.items() if errors] == [editor.uri("kept.py")]


def test_a_bad_setting_is_named_once_and_checking_goes_on(editor):
    editor.write("mypy.ini", "[typedtorch]\ndefault_dtype = huge\n")
    editor.settle()
    editor.open("main.py", MEAN)
    assert len(editor.errors("main.py")) == 1
    (warning,) = editor.sent("window/showMessage")
    assert 'invalid value "huge"' in warning["message"]
