import pytest

from typedtorch.settings import Settings, SettingsError, load_settings

ALL_SET = Settings(default_dtype="float64", autocast=True, parameter_dtype="bfloat16")
INI = "[typedtorch]\ndefault_dtype = float64\nautocast = True\nparameter_dtype = bfloat16\n"
TOML = '[tool.typedtorch]\ndefault_dtype = "float64"\nautocast = true\nparameter_dtype = "bf16"\n'


@pytest.fixture(autouse=True)
def write(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return name

    return write


def test_defaults(write):
    expected = Settings(default_dtype="float32", autocast=False, parameter_dtype=None)
    assert load_settings(None) == expected
    assert (
        load_settings(write("mypy.ini", "[mypy]\nplugins = typedtorch.mypy_plugin\n")) == expected
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mypy.ini", INI),
        (".mypy.ini", INI),
        ("setup.cfg", INI),
        ("setup.cfg", INI.replace("[typedtorch]", "[tool:typedtorch]")),
        ("setup.cfg", "[DEFAULT]\nauthor = Zoë\n" + INI),
        ("setup.cfg", ("[metadata]\nauthor = Zoë\n" + INI).encode("latin-1")),
        ("mypy.ini", INI.replace("[typedtorch]", "[TypedTorch]")),
        ("mypy.ini", INI.replace("_", "-")),
        ("mypy.ini", "\ufeff" + INI.replace("\n", "\r\n")),
        ("pyproject.toml", TOML),
        ("pyproject.toml", TOML.replace("_", "-").replace("true", '"yes"')),
        ("pyproject.toml", TOML.replace("tool.typedtorch", "tool.TypedTorch")),
        ("pyproject.toml", "\ufeff" + TOML.replace("tool.typedtorch", "Tool.typed-torch")),
        ("checks.toml", TOML.replace("tool.", "")),
    ],
)
def test_reads_each_kind_of_file(write, name, text):
    assert load_settings(write(name, text)) == ALL_SET


@pytest.mark.parametrize(
    "value",
    ["torch.float64", "double", "torch.double", "Float64", '"float64"', "'fp64'", "float64  # why"],
)
def test_dtype_spellings(write, value):
    settings = load_settings(write("mypy.ini", f"[typedtorch]\ndefault_dtype = {value}\n"))
    assert settings.default_dtype == "float64"


@pytest.mark.parametrize(
    ("value", "expected"),
    [("yes", True), ("ON", True), ("1", True), ("true ; why", True), ("False", False)],
)
def test_boolean_spellings(write, value, expected):
    settings = load_settings(write("mypy.ini", f"[typedtorch]\nautocast = {value}\n"))
    assert settings.autocast is expected


def test_mypy_config_overrides_the_pyproject_beside_it(write):
    write("project/pyproject.toml", TOML)
    config = write("project/mypy.ini", "[typedtorch]\nparameter_dtype = unknown\n")
    assert load_settings(config) == Settings(default_dtype="float64", autocast=True)


@pytest.mark.parametrize("folder", [".", "src"])
def test_finds_pyproject_when_mypy_has_no_config(write, monkeypatch, folder):
    write("pyproject.toml", TOML)
    write("src/model.py", "")
    monkeypatch.chdir(folder)
    assert load_settings(None) == ALL_SET


def test_ignores_a_broken_file_that_is_not_about_us(write):
    write("pyproject.toml", "[[[")
    assert load_settings(write("mypy.ini", INI)) == ALL_SET


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        (
            "mypy.ini",
            "[typedtorch]\ndefault_type = half",
            ['"default_type"', "default_dtype, auto"],
        ),
        ("mypy.ini", "[typedtorch]\ndefault_dtype = int64", ['"int64"', "float32, float64"]),
        ("mypy.ini", "[typedtorch]\nautocast = maybe", ['"autocast"', "true, false"]),
        ("mypy.ini", "[typedtorch]\nautocast = no\n  default_dtype = half", ['"autocast"']),
        ("mypy.ini", "[typedtorch]\nautocast", ["line 2"]),
        ("pyproject.toml", "[tool.typedtorch]\nparameter_dtype = 16", ['"16"', "bfloat16"]),
        ("pyproject.toml", "[tool.typedtorch]\ndefault_dtype = half", ["line 2"]),
        ("mypy.ini", INI.encode("utf-16"), ["UTF-16"]),
        ("pyproject.toml", "[tool]\ntypedtorch = true", ["[tool.typedtorch]"]),
    ],
)
def test_a_mistake_gets_one_line(write, name, text, words):
    with pytest.raises(SettingsError) as raised:
        load_settings(write(name, text))
    (line,) = str(raised.value).splitlines()
    assert line.startswith(f"{name}: ")
    assert [word for word in words if word not in line] == []


@pytest.mark.parametrize("chosen", [None, "setup.cfg"])
def test_reads_a_file_that_mypy_passed_over(write, chosen):
    write("mypy.ini", "\ufeff[mypy]\n" + INI)
    write("setup.cfg", "[mypy]\n")
    assert load_settings(chosen) == ALL_SET


def test_a_named_config_stands_in_for_the_usual_one(write):
    write("mypy.ini", INI)
    assert load_settings(write("other.ini", "[mypy]\n")) == Settings()
