"""Random numbers, whose mean is checked, and the box blur."""

import ctypes as c
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import ndimage
from trials import DTYPES, Case, Extents, Host, Trial, case, data, expect, like, trial, with_torch

COUNT = 1 << 18


class Source(c.Structure):
    _fields_ = [("seed_sequence_offset", c.c_uint64 * 3), ("device_offset", c.c_void_p)]


def draw(name: str, dtype: str) -> Trial:
    out, rng = np.zeros(COUNT, DTYPES[dtype]), np.random.default_rng(0)
    ways: dict[str, tuple[Any, Any, Any, float]] = {
        "uniform": ((0.0, 1.0), lambda: rng.random(dtype=out.dtype, out=out), "uniform_", 0.5),
        "normal": ((0.0, 1.0), lambda: rng.standard_normal(None, out.dtype, out), "normal_", 0),
        "integers": ((0, 100), lambda: rng.integers(0, 100, COUNT, out.dtype), "random_", 49.5),
    }
    limits, numpy_draw, method, mean = ways[name]
    torch_draw = with_torch(lambda _, x: getattr(x, method)(*limits), out)

    def verify(numbers: Host) -> None:
        assert abs(numbers.mean() - mean) < numbers.std() / 50

    peers = {"NumPy": numpy_draw, "PyTorch": torch_draw}
    return trial(f"random_{name}", [Source(), *limits, out], peers, verify)


def blur(name: str, dtype: str, extents: Extents, radius: int) -> Trial:
    def filtered(image: Host, out: Host | None = None) -> Any:
        return ndimage.uniform_filter(image, 2 * radius + 1, out, "constant", axes=(-2, -1))

    def verify(means: Host) -> None:
        wanted = filtered(x.astype("f8")) / filtered(np.ones(extents))
        expect(
            means,
            wanted if x.dtype.kind == "f" else np.where(abs(means - wanted) < 0.51, means, -1),
        )

    x = data(dtype, extents)
    out = like(x)
    return trial(name, [x, radius, out], {"SciPy": lambda: filtered(x, out)}, verify)


def cases() -> Iterator[Case]:
    for dtype in ("f32", "f64"):
        yield from (case(draw, name, dtype) for name in ("uniform", "normal"))
    yield from (case(draw, "integers", dtype) for dtype in ("u8", "i16", "i32", "i64"))
    for dtype in ("u8", "f32", "f64"):
        yield from (case(blur, "blur", dtype, (512, 512), radius) for radius in (1, 30))
    for extents in ((4096, 8, 8), (COUNT // 3, 3), (3, COUNT // 3)):
        yield from (case(blur, "blur", "f32", extents, radius) for radius in (1, 30))
