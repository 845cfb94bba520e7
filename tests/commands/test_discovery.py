import os
import re

from typedtorch.analysis.project.discovery import Exclusion, FileFinder


def find(*paths, **options):
    return [
        os.path.relpath(file).replace(os.sep, "/") for file in FileFinder(**options).find(paths)
    ]


def test_skips_environments_and_hidden_folders_unless_they_are_named(write):
    foreign = [
        "env/lib/a.py",
        "py39/a.py",
        ".tox/a.py",
        "node_modules/a.py",
        "x/site-packages/a.py",
    ]
    own = ["z.py", "envs/cartpole.py", "run-1/a.ipynb"]
    write(
        dict.fromkeys([*foreign, *own, "env/pyvenv.cfg", "py39/conda-meta/history", "._z.py"], "")
    )
    assert find(".") == find(".", "envs", "z.py") == own
    assert find(".tox", "env/pyvenv.cfg") == [".tox/a.py", "env/pyvenv.cfg"]


def test_a_file_is_found_once_under_its_own_name(write, tmp_path):
    write({"project/real/a.py": "", "outside/b.py": ""})
    links = {"alias": "real", "real/up": "..", "a.py": "real/a.py", "shared": "../outside"}
    for link, target in (links | {"broken.py": "nothing", "loop.py": "loop.py"}).items():
        (tmp_path / "project" / link).symlink_to(target)
    assert find("project") == ["project/real/a.py", "project/shared/b.py"]


def test_exclusions_spare_what_is_named(write):
    write(dict.fromkeys(["a.py", "old/a.py", "new/old.py", "new/a_pb2.py"], ""))
    exclusions = [Exclusion(re.compile(pattern), os.getcwd()) for pattern in ("^old/$", "_pb2")]
    assert find(".", exclusions=exclusions) == ["a.py", "new/old.py"]
    assert find("new/a_pb2.py", exclusions=exclusions) == ["new/a_pb2.py"]


def test_the_nearest_gitignore_decides(write):
    write(dict.fromkeys(["gen_a.py", "src/gen_b.py", "src/gen_c.py", "src/build/a.py", "b.py"], ""))
    write({".gitignore": "\ufeffgen_*\r\n!\r\nbuild/\r\n", "src/.gitignore": "!gen_b.py"})
    write({".git/info/exclude": "/b.py"})
    assert find(".", use_gitignore=True) == find("src", use_gitignore=True) == ["src/gen_b.py"]
    assert len(find(".")) == 5
