"""The GGUF reader against the gguf package: every type's name and size, and each widened bit."""

import ctypes as c
import tempfile
import warnings
from pathlib import Path

import gguf
import gpumat as g
import numpy as np

Type = gguf.GGMLQuantizationType
WIDENED = [Type.Q8_0, Type.Q4_0, Type.Q4_1, Type.Q5_0, Type.Q4_K, Type.Q5_K, Type.Q6_K]
TOKENS = [f"tök{number}" for number in range(150_000)]
warnings.simplefilter("ignore")
rng = np.random.default_rng(1)


class Tensor(c.Structure):
    _fields_ = [
        ("names", c.c_char_p * 2),
        ("kinds", c.c_int * 2),
        ("shape", g.Shape),
        ("data", c.c_void_p),
        ("offset_bytes", c.c_uint64),
        ("bytes", c.c_uint64),
    ]


class String(c.Structure):
    _fields_ = [("text", c.c_char_p), ("length", c.c_size_t)]


def write(path: Path) -> None:
    """Random bytes, so the scales include NaN, infinities, subnormals and both zeros."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_custom_alignment(64)
    writer.add_token_list(TOKENS)
    for kind, (_, block_bytes) in gguf.GGML_QUANT_SIZES.items():
        rows = 20_000 if kind in WIDENED else 2
        data = rng.integers(0, 256, (rows, 3 * block_bytes), np.uint8)
        if kind != Type.Q8_1:  # which ggml and the package give different sizes
            writer.add_tensor(kind.name, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def check_tensor(file: c.c_void_p, theirs: gguf.ReaderTensor) -> None:
    name = theirs.name.encode()
    ours = g.value(c.POINTER(Tensor), "gguf_find", file, name).contents
    assert (ours.names[1], ours.bytes) == (name, theirs.n_bytes), name
    assert ours.offset_bytes == theirs.data_offset, name
    assert ours.shape.extent[: ours.shape.rank] == list(theirs.shape[::-1]), name
    if theirs.tensor_type in WIDENED:
        expected = gguf.dequantize(theirs.data, theirs.tensor_type)
        actual = g.Array(g.make("gguf_read", g.stream, file, name, None)).download()
        np.testing.assert_array_equal(actual, expected, strict=True)
        assert (np.signbit(actual) == np.signbit(expected))[~np.isnan(expected)].all(), name


with tempfile.TemporaryDirectory() as folder:
    model = Path(folder, "model.gguf")
    write(model)
    opened = g.make("gguf_open", bytes(model))
    tensors = gguf.GGUFReader(model).tensors
    for tensor in tensors:
        check_tensor(opened, tensor)
    strings, count = c.POINTER(String)(), c.c_size_t()
    g.call("gguf_get_strings", opened, b"tokenizer.ggml.tokens", c.byref(strings), c.byref(count))
    assert [string.text.decode() for string in strings[: count.value]] == TOKENS
    g.value(None, "gguf_destroy", opened)
print(f"{len(tensors) + 1} passed, 0 failed")
