"""Files of settings and command lines, against the libraries that read them."""

import shutil
import subprocess
import sys

import pytest
from analysis_harness import HERE, analyze, omissions, programs_in, run, surprises, untruths, write

PROGRAMS = programs_in("settings")
SCRIPT = """\
import argparse
import torch

parser = argparse.ArgumentParser()
parser.add_argument("--data")
parser.add_argument("--width", type=int, default=8)
parser.add_argument("--double", action="store_true")
args = parser.parse_args()
x = torch.zeros(2, args.width)
torch.nn.Linear(8, 1)(x.double() if args.double else x)
"""


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_tensor_is_known_and_every_error_is_found(name, tmp_path, monkeypatch):
    shutil.copytree(HERE / "settings" / "files", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    path = write(tmp_path, PROGRAMS[name])
    report, real = analyze(path), run(path)
    assert real.tensors
    assert [*surprises(path, real), *untruths(path, report, real)] == []
    assert omissions(path, report, real) == []


@pytest.mark.parametrize(
    ("file", "text", "code"),
    [
        ("README.md", "Run `python main.py --width 5` to train.", "torch-size"),
        ("README.md", "```\n$ python -u main.py --data <path> \\\n  --double\n```", "torch-dtype"),
        ("scripts/go.sh", "GPU=0 python3 -m main --data ${DATA}/a --double > log", "torch-dtype"),
        ("go.sh", "torchrun --nproc_per_node=2 ./main.py --width=5 # wide", "torch-size"),
        ("README.md", "python main.py --width 8", None),
        ("README.md", "python main.py --width $WIDTH", None),
        ("README.md", "python main.py --width 5 --removed-option", None),
        ("README.md", "python other/main.py --width 5", None),
        ("README.md", "python main.py --width 5 --data 'unclosed", None),
        ("go.sh", "# python main.py --width 5", None),
    ],
)
def test_a_script_is_run_as_its_instructions_say(file, text, code, tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / file).write_text(f"# Title\n{text}\n")
    report = analyze(write(tmp_path, SCRIPT))
    assert [finding.code for finding in report.findings] == [code] * bool(code)
    assert not report.faults
    for finding in report.findings:
        assert finding.notes[-1].place.file == str(tmp_path / file)


@pytest.mark.parametrize(
    "text",
    [
        b"width: [",
        b"\xff\xfe",
        b"width: !!python/object/apply:os.getpid []",
        b"a: &a [*a]\nwidth: *a",
        b"width: 2001-13-45",
        b"- 3",
    ],
)
def test_settings_that_cannot_be_read_are_unknown(text, tmp_path):
    (tmp_path / "a.yaml").write_bytes(text)
    program = "import torch, yaml\ntorch.zeros(yaml.load(open('a.yaml'))['width']).view(5)\n"
    report = analyze(write(tmp_path, program))
    assert (report.findings, report.faults) == ((), ())


def test_a_file_outside_the_project_is_not_read(tmp_path):
    (tmp_path / "a.json").write_text('{"width": 3}')
    (tmp_path / "project" / ".git").mkdir(parents=True)
    program = "import torch, json\ntorch.zeros(json.load(open('../a.json'))['width']).view(5)\n"
    assert analyze(write(tmp_path / "project", program)).findings == ()


def test_the_cache_notices_settings_and_instructions(tmp_path):
    def is_clean():
        command = [sys.executable, "-m", "typedtorch", "check", "main.py"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.stderr == ""
        return done.returncode == 0

    write(tmp_path, SCRIPT + "import json\nx.view(json.load(open('a.json'))['count'])\n")
    assert is_clean()
    for file, text, is_right in [
        ("a.json", '{"count": 15}', False),
        ("a.json", '{"count": 16}', True),
        ("README.md", "python main.py --double", False),
        ("README.md", "python main.py", True),
    ]:
        (tmp_path / file).write_text(text)
        assert is_clean() is is_right


def test_a_parser_with_very_many_options_keeps_its_first(tmp_path):
    options = "".join(f"parser.add_argument('--option{at}', default={at})\n" for at in range(300))
    (tmp_path / "README.md").write_text("python main.py --width 5")
    report = analyze(write(tmp_path, SCRIPT.replace("args = ", f"{options}args = ")))
    assert [finding.code for finding in report.findings] == ["torch-size"]
    assert not report.faults
