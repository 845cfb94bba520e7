"""What a file's text shows without parsing it: its imports, and the global state it may change."""

import re
from typing import Final, NamedTuple

from typedtorch.analysis.project.path_edits import added_folders
from typedtorch.analysis.project.sources import Unreadable, read_text
from typedtorch.dtypes import ALIASES
from typedtorch.settings import FLOAT_WIDTHS

# These run a model under autocast if their configuration says so.
_TRAINERS: Final = frozenset(
    {
        *("lightning", "pytorch_lightning", "lightning_fabric", "accelerate", "deepspeed", "apex"),
        *("fastai", "ignite", "catalyst", "composer", "mmengine", "mmcv", "detectron2", "trl"),
        *("colossalai", "fairseq", "speechbrain", "torchtnt", "nemo"),
    }
)
_SETTING_GRADS: Final = (re.compile(r"\.grad ?=[^=]"), re.compile(r"backward\(.*inputs ?="))
_IMPORTED_NAMES: Final = re.compile(r"import\b[ \t]*(\([^)]*|(?:\\\n|[^\n;#])*)")
_IMPORT_START: Final = re.compile(r"(?:.*[;:])?[ \t]*(?:from[ \t]*(\.*)[ \t]*([\w.]*)[ \t]*)?")
_NAME: Final = re.compile(r"#.*|\bas\s+\w+|([\w.]+)")
_AUTOCAST: Final = r"(?m)^[^#\n]*?(?:autocast\w*[ \t]*\(|(?:[.@=]|import |, )[ \t]*autocast\b)"
_SET_DEFAULT: Final = r"set_default_(?:dtype|tensor_type)\b(?:\(\s*(?:\w+\s*=)?([^()]*)\))?"
_SETTING_DEVICE: Final = (
    "set_default_device",
    "set_default_tensor_type",
    "with torch.device",
    ".init_module(",
)
_MOVING: Final = (".cuda(", ".to(device", ".device)", "DataParallel(", "Trainer(", "Accelerator(")
_LITERAL_DTYPE: Final = r"""\s*["']?(?:typed)?torch\.(?:cuda\.)?(\w+?)(?:Tensor)?["']?,?\s*"""


class Import(NamedTuple):
    """`from ..a.b import c` has level 2, the module ("a", "b") and the names ("c",)."""

    level: int
    module: tuple[str, ...]
    names: tuple[str, ...] = ()


class Scan(NamedTuple):
    imports: tuple[Import, ...] = ()
    may_autocast: bool = False
    default_dtypes: frozenset[str] = frozenset()
    added_folders: tuple[str, ...] = ()
    # Whether it writes `Tensor[`, which without typedtorch's markers is a shape in a comment.
    subscripts_tensor: bool = False
    # Whether a tensor may be made elsewhere than on the CPU without a `device=`.
    may_set_device: bool = False
    moves_to_gpu: bool = False
    uses_channels_last: bool = False
    # Whether a tensor that is no leaf may be given a `grad`.
    may_keep_gradients: bool = False

    def imports_package(self, name: str) -> bool:
        return any(each.module[:1] == (name,) for each in self.imports)


def scan_file(file: str) -> Scan:
    try:
        text, _ = read_text(file)
    except Unreadable:
        return Scan()
    imports = _imports(text)
    return Scan(
        imports,
        _enters_autocast(text) or _imports_trainer(text, imports),
        _default_dtypes(text) if "set_default_" in text else frozenset(),
        tuple(added_folders(file, text)) if "sys.path" in text else (),
        "Tensor[" in text,
        _sets_device(text),
        any(words in text for words in _MOVING),
        "channels_last" in text,
        "retain_grad(" in text or any(each.search(text) for each in _SETTING_GRADS),
    )


def _imports(text: str) -> tuple[Import, ...]:
    imports = []
    for match in _IMPORTED_NAMES.finditer(text):
        start = _IMPORT_START.fullmatch(text, _line_start(text, match.start()), match.start())
        if not start:
            continue
        names = tuple(filter(None, _NAME.findall(match[1])))
        if start[1] is None:
            imports += [Import(0, tuple(name.split("."))) for name in names]
        elif start[1] or start[2]:
            imports.append(Import(len(start[1]), tuple(filter(None, start[2].split("."))), names))
    return tuple(imports)


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _enters_autocast(text: str) -> bool:
    if "autocast" not in text:
        return False
    lines = (line for line in text.split("\n") if "autocast" in line)
    return any(re.match(_AUTOCAST, line) for line in lines)


def _sets_device(text: str) -> bool:
    enters_device = "with device" in text and re.search(r"with device\w* ?[:,(]", text) is not None
    return enters_device or any(words in text for words in _SETTING_DEVICE)


def _imports_trainer(text: str, imports: tuple[Import, ...]) -> bool:
    packages = {imported.module[0] for imported in imports if not imported.level}
    return bool(packages & _TRAINERS) or ("transformers" in packages and "Trainer" in text)


def _default_dtypes(text: str) -> frozenset[str]:
    dtypes = set()
    for match in re.finditer(_SET_DEFAULT, text):
        if "#" in text[_line_start(text, match.start()) : match.start()]:
            continue
        literal = re.fullmatch(_LITERAL_DTYPE, match[1] or "")
        name = literal[1].lower() if literal else ""
        if (dtype := ALIASES.get(name, name)) not in FLOAT_WIDTHS:
            return frozenset(FLOAT_WIDTHS)
        dtypes.add(dtype)
    return frozenset(dtypes)
