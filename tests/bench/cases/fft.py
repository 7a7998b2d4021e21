"""Fourier transforms, by length, batch and axis."""

import ctypes as c
from collections.abc import Iterator

import scipy.fft
from trials import Case, Extents, Trial, case, data, like, trial, with_torch

COUNT = 1 << 17
LENGTHS = [2, 3, 8, 17, 64, 100, 127, 1000, 1024, 4099, 30030, COUNT]


class Options(c.Structure):
    _fields_ = [
        ("size_bytes", c.c_uint32),
        ("axis_count", c.c_int32),
        ("axes", c.c_int32 * 3),
        ("scaling", c.c_int),
        ("inverse", c.c_bool),
    ]


def transform(name: str, dtype: str, extents: Extents, axes: Extents) -> Trial:
    x = data(dtype, extents)
    peers = {
        "SciPy": lambda: getattr(scipy.fft, name)(x, axes=axes),
        "PyTorch": with_torch(lambda m, x: getattr(m.fft, name)(x, dim=axes), x),
    }
    options = Options(c.sizeof(Options), len(axes), (c.c_int32 * 3)(*axes), 0, name[0] == "i")
    return trial("fft", [x, c.pointer(options), like(peers["SciPy"]())], peers)


def cases() -> Iterator[Case]:
    for name, dtype in (("fftn", "c64"), ("fftn", "c128"), ("rfftn", "f32")):
        yield from (case(transform, name, dtype, (COUNT // n, n), (1,)) for n in LENGTHS)
        yield from (case(transform, name, dtype, (n, COUNT // n), (0,)) for n in (8, COUNT // 2))
        yield case(transform, name, dtype, (360, 360), (0, 1))
        yield case(transform, name, dtype, (COUNT // 64, 8, 8), (1, 2))
    yield from (case(transform, "irfftn", "c64", (COUNT // n, n + 1), (1,)) for n in (8, 512))
