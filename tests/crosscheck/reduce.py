"""Reductions and scans against NumPy, on seeded random shapes, strides and types."""

import ctypes as c
import warnings
from typing import Any

import gpumat as g
import numpy as np


def norm(a: g.Host, axis: tuple[int, ...], keepdims: bool) -> Any:
    return np.linalg.vector_norm(a, axis=axis, keepdims=keepdims)


def position(find: Any) -> Any:
    """NumPy's argmin or argmax, through several axes at once."""

    def through(a: g.Host, axis: tuple[int, ...], keepdims: bool) -> Any:
        moved = np.moveaxis(a, sorted(axis), range(-len(axis), 0))
        count = int(np.prod([a.shape[n] for n in axis]))
        found = find(moved.reshape((*moved.shape[: a.ndim - len(axis)], count)), axis=-1)
        return np.expand_dims(found, axis) if keepdims else found

    return through


REDUCTIONS: list[Any] = [np.sum, np.prod, np.min, np.max, position(np.argmin), position(np.argmax)]
REDUCTIONS += [np.mean, np.var, norm, np.any, np.all]
SCANS: list[Any] = [np.add, np.multiply, np.minimum, np.maximum]


def widened(a: g.Host) -> g.Host:
    return a.astype(np.promote_types(a.dtype, "f8")) if a.dtype.kind in "fc" else a


def expect(got: g.Host, wanted: g.Host, scale: float) -> None:
    assert got.shape == wanted.shape
    if got.dtype.kind in "fc":
        bound = 4 * float(np.finfo(got.dtype).eps) * scale
        np.testing.assert_allclose(got, wanted.astype(got.dtype), rtol=bound, atol=bound)
    else:
        np.testing.assert_array_equal(got, wanted)


def random_input(rng: np.random.Generator, is_product: bool, is_order: bool) -> g.Host:
    rank = int(rng.integers(0, 9 if rng.random() < 0.1 else 4))
    extents = [int(extent) for extent in rng.integers(1, 4 if rank > 3 else 24, rank)]
    if 0 < rank < 3 and rng.random() < 0.3:
        extents[rng.integers(rank)] = int(rng.integers(40000 // rank**3))
    a = g.random_view(rng, extents, list(g.CODES)[rng.integers(len(g.CODES))])
    if a.dtype.kind in "fc" and is_product:
        a[...] = 1 + a / 256
    if a.dtype.kind == "f" and is_order:
        a[...] = np.where(rng.random(a.shape) < 0.002, np.nan, np.round(a))
    if a.dtype.kind in "iu" and not is_order:
        a[...] = a >> (4 * a.itemsize) | 1
    return a


def check_reduction(rng: np.random.Generator, code: int) -> None:
    a = random_input(rng, code == 2, 3 <= code <= 6 or code >= 10)
    axes = tuple(int(n) for n in rng.permutation(a.ndim)[: rng.integers(a.ndim + 1)])
    how = {"axis": axes, "keepdims": bool(rng.integers(2))}
    model = np.asarray(REDUCTIONS[code - 1](a, **how))
    dtype = c.c_int()
    g.call("reduction_dtype", code, g.CODES[a.dtype], c.byref(dtype))
    assert g.DTYPES[dtype.value] == model.dtype

    output = g.upload(g.random_view(rng, model.shape, model.dtype))
    g.call("reduce", g.stream, code, g.upload(a), g.Axes(len(axes), (c.c_int32 * 8)(*axes)), output)
    count = a.size / model.size
    scale = count if code == 2 else 4 * count**0.5
    if code == 7 and a.dtype.kind in "iu":
        scale *= float(np.abs(a).max())
    expect(output.download(), np.asarray(REDUCTIONS[code - 1](widened(a), **how)), scale)


def check_scan(rng: np.random.Generator, code: int) -> None:
    a = np.atleast_1d(random_input(rng, code == 2, code > 2))
    axis = int(rng.integers(a.ndim))
    dtype = SCANS[code - 1].accumulate(a, axis).dtype
    output = g.upload(g.random_view(rng, a.shape, dtype))
    g.call("scan", g.stream, code, g.upload(a), axis, output)
    expect(output.download(), SCANS[code - 1].accumulate(widened(a), axis), a.shape[axis])


warnings.simplefilter("ignore")
generator = np.random.default_rng(1)
for turn in range(2200):
    check_reduction(generator, 1 + turn % len(REDUCTIONS))
for turn in range(800):
    check_scan(generator, 1 + turn % len(SCANS))
print("3000 passed, 0 failed")
