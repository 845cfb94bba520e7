"""Each model of a framework, against the framework itself."""

import importlib.util
import struct

import pytest
from analysis_harness import (
    analyze,
    mend_torchvision,
    omissions,
    programs_in,
    run,
    surprises,
    untruths,
    write,
)

PROGRAMS = programs_in("frameworks")
PACKAGES = {
    "vision": "torchvision",
    "lightning_steps": "pytorch_lightning",
    "accelerated": "accelerate",
    "opencv": "cv2",
    "tables": "pandas",
    "scikit_image": "skimage",
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A blank MNIST test set and one photo."""
    folder = tmp_path_factory.mktemp("data")
    if importlib.util.find_spec("torchvision") is None:
        return folder
    mend_torchvision()
    from PIL import Image

    (raw := folder / "MNIST" / "raw").mkdir(parents=True)
    for split in ("train", "t10k"):
        images = struct.pack(">4i", 2051, 10_000, 28, 28) + bytes(10_000 * 28 * 28)
        (raw / f"{split}-images-idx3-ubyte").write_bytes(images)
        labels = struct.pack(">2i", 2049, 10_000) + bytes(10_000)
        (raw / f"{split}-labels-idx1-ubyte").write_bytes(labels)
    (cats := folder / "photos" / "cats").mkdir(parents=True)
    Image.new("RGB", (20, 16)).save(cats / "cat.png")
    return folder


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_tensor_is_known_and_every_error_is_found(name, data, tmp_path):
    pytest.importorskip(PACKAGES[name.partition(":")[0]])
    path = write(tmp_path, PROGRAMS[name])
    report, real = analyze(path), run(path, FOLDER=str(data))
    assert real.tensors
    assert [*surprises(path, real), *untruths(path, report, real)] == []
    assert omissions(path, report, real) == []
