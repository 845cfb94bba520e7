"""The folder that benchmarks work in: library sources, and interpreters with and without stubs."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import venv
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Final

PLUGIN_LINE: Final = "plugins = typedtorch.mypy_plugin"
PINNED: Final = {
    **{"timm": "1.0.32", "torchvision": "0.28.0", "transformers": "5.27.1", "kornia": "0.10.0"},
    **{"torchmetrics": "1.9.0", "transformer-lens": "4.5.0", "botorch": "0.18.1"},
    "diffusers": "0.44.0",
}

# Importing transformers makes mypy load every model folder, so the others are removed.
TRANSFORMERS_MODELS: Final = frozenset(
    {
        *("albert", "auto", "bart", "beit", "bert", "blip", "bloom", "clip", "convnext"),
        *("deberta_v2", "detr", "dinov2", "distilbert", "falcon", "gemma", "gemma2", "gpt2"),
        *("gpt_neox", "hubert", "llama", "longformer", "mamba", "mistral", "mixtral", "opt"),
        *("phi", "qwen2", "roberta", "sam", "segformer", "swin", "t5", "vit", "wav2vec2"),
        *("whisper", "xlnet"),
    }
)

# Checkers see these and nothing else, so that results do not depend on what else is installed.
_STOCK_PACKAGES: Final = (
    *("torch", "torchgen", "functorch", "numpy", "typing_extensions.py", "filelock", "fsspec"),
    *("jinja2", "markupsafe", "mpmath", "networkx", "sympy"),
)
_OUR_PACKAGES: Final = ("typedtorch", "torch-stubs", "typedtorch-stubs")


@dataclass(frozen=True)
class Library:
    name: str
    version: str

    @classmethod
    def parse(cls, text: str) -> "Library":
        name, _, version = text.partition("==")
        if not version and name not in PINNED:
            raise argparse.ArgumentTypeError(
                f"write {name}==VERSION, or choose from {', '.join(PINNED)}"
            )
        return cls(name, version or PINNED[name])

    def __str__(self) -> str:
        return f"{self.name}-{self.version}"


class Workspace:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).resolve()

    @classmethod
    def add_option(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--cache",
            type=cls,
            default="build/benchmarks",
            metavar="FOLDER",
            help="where sources and stock results are kept (default: %(default)s)",
        )

    def installed(self, library: Library) -> Path:
        """The folder that holds the library, which is installed on first use."""
        target = self.folder / str(library)
        if not target.exists():
            self._install(library, target)
        return target

    def packages(self, library: Library) -> list[Path]:
        """The library's top-level packages."""
        target = self.installed(library)
        packages = sorted(init.parent for init in target.glob("*/__init__.py"))
        return packages or sys.exit(f"{library} holds no package with an __init__.py")

    def _install(self, library: Library, target: Path) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            staged = Path(scratch, "library")
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
            # Only sources are needed, and some releases rule out newer Pythons for no reason.
            pip.append("--ignore-requires-python")
            requirement = f"{library.name}=={library.version}"
            if subprocess.call([*pip, "--target", staged, requirement]):
                sys.exit(f"pip could not install {requirement}")
            for model in staged.glob("transformers/models/*"):
                if model.is_dir() and model.name not in TRANSFORMERS_MODELS:
                    shutil.rmtree(model)
            staged.rename(target)

    def python(self, *, with_stubs: bool) -> Path:
        """An interpreter that sees this environment's torch, with or without typedtorch."""
        version = f"python{sys.version_info.major}.{sys.version_info.minor}"
        root = self.folder / f"{version}-{'typedtorch' if with_stubs else 'stock'}"
        if not root.exists():
            venv.create(root, symlinks=True)
        for name in _STOCK_PACKAGES + (_OUR_PACKAGES if with_stubs else ()):
            link = root / "lib" / version / "site-packages" / name
            found = (Path(entry, name).resolve() for entry in sys.path)
            installed = next((path for path in found if path.exists()), None)
            if installed and link.resolve() != installed:
                link.unlink(missing_ok=True)
                link.symlink_to(installed)
        return root / "bin" / "python"

    def mypy_flags(self, *, with_stubs: bool, settings: str = "") -> list[str]:
        """Flags for checking code that was not written for mypy. `settings` are config lines."""
        python = self.python(with_stubs=with_stubs)
        config = self.folder / f"mypy-{sha256(settings.encode()).hexdigest()[:8]}.ini"
        if not config.exists():
            config.write_text(f"[mypy]\n{settings}\n", encoding="utf-8")
        return [
            f"--python-executable={python}",
            f"--config-file={config}",
            "--check-untyped-defs",
            "--ignore-missing-imports",
        ]
