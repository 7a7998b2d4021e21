"""Softmax, norms and attention."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special
from trials import Case, Extents, Trial, case, data, like, trial, with_torch

COUNT = 1 << 18


def softmax(name: str, dtype: str, length: int, layout: str = "") -> Trial:
    x = data(dtype, (COUNT // length, length), layout)
    peers = {
        "SciPy": lambda: getattr(special, name)(x, -1),
        "PyTorch": with_torch(lambda m, x: getattr(m, name)(x, -1), x),
    }
    return trial(name, [x, None, like(x)], peers)


def layer_norm(name: str, dtype: str, length: int) -> Trial:
    x, (w, b) = data(dtype, (COUNT // length, length)), data(dtype, (2, length), seed=1)

    def numpy_norm() -> Any:
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * w + b

    torch_norm = with_torch(lambda m, x, w, b: m.layer_norm(x, [length], w, b), x, w, b)
    return trial(name, [x, w, b, 1e-5, like(x)], {"NumPy": numpy_norm, "PyTorch": torch_norm})


def attention(name: str, dtype: str, sizes: Extents) -> Trial:
    heads, count, capacity, size = sizes
    q, (k, v) = (
        data(dtype, (1, heads, count, size)),
        data(dtype, (2, 1, heads, capacity, size), "", 1),
    )
    peers = {
        "SciPy": lambda: special.softmax(q @ k.mT / size**0.5, -1) @ v,
        "PyTorch": with_torch(
            lambda m, *a: m.nn.functional.scaled_dot_product_attention(*a), q, k, v
        ),
    }
    return trial(name, [q, k, v, None, None, like(q)], peers)


def cases() -> Iterator[Case]:
    for dtype in ("f32", "f64"):
        for length in (3, 10, 100, 4096, COUNT):
            yield case(softmax, "softmax", dtype, length)
            yield case(layer_norm, "layer_norm", dtype, length)
        yield case(softmax, "log_softmax", dtype, 1000)
        yield case(softmax, "softmax", dtype, 512, "transposed")
        for sizes in ((4, 128, 128, 64), (12, 1, 512, 64), (1000, 8, 8, 8)):
            yield case(attention, "attention", dtype, sizes)
    yield case(softmax, "softmax", "f16", 1000)
