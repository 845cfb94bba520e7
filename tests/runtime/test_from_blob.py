import array
import ctypes
import gc
import mmap
import sys
import weakref

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes

from typedtorch import from_blob

FOREIGN = ">" if sys.byteorder == "little" else "<"


@pytest.mark.parametrize("code", "?bBhHiIlLqQefdFD")
def test_numpy_formats(code):
    data = np.arange(-1, 5).astype(code).reshape(2, 3)
    tensor = from_blob(data)
    assert tensor.data_ptr() == data.ctypes.data
    assert tensor.tolist() == data.tolist()
    assert tensor.numpy().dtype == data.dtype


@pytest.mark.parametrize("code", "bBhHiIlLqQfd")
def test_array_formats(code):
    data = array.array(code, [1, 2, 3])
    tensor = from_blob(data)
    assert tensor.numpy().dtype == np.dtype(code)
    data[0] = 7
    assert tensor.tolist() == [7, 2, 3]


def test_signed_and_unsigned_bytes_stay_apart():
    assert from_blob(bytearray(b"\xff")).tolist() == [255]
    assert from_blob(memoryview(bytearray(b"\xff")).cast("b")).tolist() == [-1]


def test_other_buffers():
    assert from_blob((ctypes.c_float * 2)(1, 2)).tolist() == [1.0, 2.0]
    assert from_blob(mmap.mmap(-1, 8), dtype=torch.int32).tolist() == [0, 0]
    assert from_blob(np.float32(2)).equal(torch.tensor(2.0))


@pytest.mark.parametrize(
    ("shape", "expected"),
    [(None, (6,)), (6, (6,)), ((2, 3), (2, 3)), ([-1, 2], (3, 2)), (torch.Size([6, 1]), (6, 1))],
)
def test_shapes(shape, expected):
    assert from_blob(bytearray(24), shape, dtype=torch.float32).shape == expected


def test_dtype_reinterprets():
    bits = torch.ones(2, 2, dtype=torch.bfloat16).view(torch.int16).numpy()
    assert from_blob(bits, dtype=torch.bfloat16).tolist() == [[1, 1], [1, 1]]
    assert from_blob(bits, dtype=torch.uint8).shape == (8,)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3))
def test_keeps_any_shape(shape):
    data = np.arange(np.prod(shape), dtype=np.int16).reshape(shape)
    assert from_blob(data).equal(torch.from_numpy(data))
    assert from_blob(data.tobytes(), shape, dtype=torch.int16).equal(torch.from_numpy(data))


def test_empty_buffers():
    empty = from_blob(array.array("d"))
    assert (empty.shape, empty.dtype) == ((0,), torch.float64)
    assert from_blob(b"", (-1, 3)).shape == (0, 3)


def test_keeps_the_buffer_alive_and_no_longer():
    data = array.array("f", [1.0])
    alive = weakref.ref(data)
    row = from_blob(data, (1, 1))[0]
    del data
    gc.collect()
    assert alive() is not None and row.item() == 1.0
    del row
    assert alive() is None


def test_the_memory_cannot_move():
    data = bytearray(4)
    tensor = from_blob(data)
    with pytest.raises(BufferError):
        data.extend(bytes(1 << 16))
    assert tensor.tolist() == [0] * 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "data", [bytes(4), memoryview(bytearray(4)).toreadonly(), np.frombuffer(bytes(4), np.int16)]
)
def test_read_only_data_is_copied(data):
    assert from_blob(data).add_(1).all()
    assert bytes(data) == b"\0\0\0\0"


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        (bytes(6), {"shape": (2, 2)}, ValueError, r"shape \(2, 2\) does not fit .* 6 elements"),
        (bytes(6), {"shape": (4, -1)}, ValueError, "size mismatch"),
        (bytes(6), {"shape": (0, -1)}, ValueError, "size mismatch"),
        (b"", {"shape": ()}, ValueError, "size mismatch"),
        (bytes(6), {"dtype": torch.float32}, ValueError, "6 bytes, not a multiple of the 4"),
        (bytes(6), {"shape": (-2, -3)}, ValueError, "negative"),
        (bytes(6), {"shape": (2.0, 3)}, TypeError, "sequence of ints"),
        (np.ones(2, f"{FOREIGN}f4"), {}, ValueError, "byte order"),
        (np.ones(2, f"{FOREIGN}f4"), {"dtype": torch.float32}, ValueError, "byte order"),
        (np.ones((2, 3)).T, {}, ValueError, "not contiguous"),
        (memoryview(bytes(4))[::2], {}, ValueError, "not contiguous"),
        (memoryview(bytearray(5))[1:], {"dtype": torch.int32}, ValueError, "not aligned"),
        (np.array([None]), {"dtype": torch.int64}, TypeError, "no dtype for .* 'O'"),
        (np.array(["a"]), {}, TypeError, "no dtype"),
        ([1, 2], {}, TypeError, "must be a buffer.* got list"),
        (bytes(4), {"dtype": np.float32}, TypeError, "must be a torch.dtype"),
        (bytes(4), {"dtype": torch.qint8}, TypeError, "quantized"),
    ],
)
def test_errors_name_the_cause(data, options, error, message):
    with pytest.raises(error, match=message):
        from_blob(data, **options)
