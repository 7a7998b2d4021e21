"""Selection against NumPy and PyTorch, on seeded random shapes, strides and types."""

import ctypes as c
import warnings
from collections.abc import Sequence

import gpumat as g
import numpy as np
import torch
from numpy.typing import DTypeLike

DRAWS = 300
warnings.simplefilter("ignore")
rng = np.random.default_rng(1)
reals = [dtype for dtype in g.CODES if dtype.kind != "c"]


class Extras(c.Structure):
    _fields_ = [("size_bytes", c.c_uint32), ("arrays", c.c_void_p * 3)]


def same(result: g.Array, expected: g.Host) -> None:
    np.testing.assert_array_equal(result.download(), expected, strict=True)


def output(extents: Sequence[int], dtype: DTypeLike = "i8") -> g.Array:
    return g.upload(g.random_view(rng, extents, dtype))


def random_keys() -> tuple[g.Host, int]:
    extents = [int(extent) for extent in rng.integers(1, 7, rng.integers(1, 4))]
    axis = int(rng.integers(len(extents)))
    longest = 200_000 // int(np.prod(extents))
    extents[axis] = int(rng.integers(1, rng.choice([10, 600, longest])))
    keys = g.random_view(rng, extents, reals[rng.integers(len(reals))])
    if keys.dtype.kind == "f":
        special = rng.random(keys.shape) < rng.choice([0, 1 / extents[axis], 0.1])
        keys[special] = rng.choice([np.nan, -np.nan, np.inf, -np.inf, 0, -0.0], special.sum())
    elif keys.dtype.kind != "b":
        keys >>= int(rng.integers(8 * keys.itemsize))
    return keys, axis


def check_topk(keys: g.Host, axis: int) -> None:
    length = keys.shape[axis]
    k, smallest = int(length ** rng.random()), int(rng.integers(2))
    order = np.argsort(keys if smallest else np.flip(keys, axis), axis, kind="stable")
    order = (order if smallest else length - 1 - np.flip(order, axis)).take(range(k), axis)
    values, indices = output(order.shape, keys.dtype), output(order.shape)
    g.call(
        "topk", g.stream, g.upload(keys), k, axis, (c.c_uint32 * 2)(8, smallest), values, indices
    )
    same(indices, order)
    same(values, np.take_along_axis(keys, order, axis))
    if keys.dtype.kind in "if":
        same(values, torch.from_numpy(keys.copy()).topk(k, axis, not smallest).values.numpy())


def check_quantiles(keys: g.Host, axis: int) -> None:
    axes = tuple(other for other in range(keys.ndim) if other == axis or rng.random() < 0.3)
    q, wide = float(rng.choice([0, 0.5, 1, *rng.random(3)])), keys.astype("f8")
    over = g.Axes(len(axes), (c.c_int32 * 8)(*axes))
    expected = np.asarray(np.quantile(wide, q, axes))
    result = output(expected.shape, "f8")
    g.call("quantile", g.stream, g.upload(keys), c.c_double(q), over, result)
    same(result, expected)
    g.call("median", g.stream, g.upload(keys), over, result)
    same(result, np.asarray(np.median(wide, axes)))


def check_compaction(keys: g.Host) -> None:
    coordinates, count = np.argwhere(keys), output(())
    indices = output(coordinates.shape)
    g.call("nonzero", g.stream, g.upload(keys), indices, count)
    same(indices, coordinates)
    same(count, np.array(len(coordinates)))

    mask = g.random_view(rng, keys.shape[: rng.integers(keys.ndim) + 1], bool)
    mask[...] = rng.random(mask.shape) < rng.choice([0.01, 0.5, 0.99])
    selected = output(keys[mask].shape, keys.dtype)
    g.call("masked_select", g.stream, g.upload(keys), g.upload(mask), selected, None)
    same(selected, keys[mask])


def check_histograms(keys: g.Host) -> None:
    finite = keys[np.isfinite(keys)].astype("f8")
    low, high = sorted(map(float, rng.choice(np.append(finite, 0.3), 2)))
    bins = int((20 if keys.dtype == "f2" else 6000) ** rng.random())
    try:
        expected, edges = np.histogram(keys, bins, (low, high))
    except ValueError:  # edges that its type cannot tell apart
        return
    counts = output([bins])
    g.call("histogram", g.stream, g.upload(keys), c.c_double(low), c.c_double(high), counts)
    same(counts, expected)
    g.call("histogram_between", g.stream, g.upload(keys), g.upload(edges), counts)
    same(counts, expected)
    if keys.dtype.kind in "iu":
        small = keys & 127
        counts = output([128])
        g.call("bincount", g.stream, g.upload(small), counts)
        same(counts, np.bincount(small.astype("i8").ravel(), minlength=128))


def check_searches(keys: g.Host) -> None:
    values, *others = np.unique(keys, True, True, True)
    results = [output(other.shape) for other in others]
    extras = Extras(c.sizeof(Extras), (c.c_void_p * 3)(*(r._as_parameter_ for r in results)))
    distinct = output(values.shape, keys.dtype)
    g.call("unique", g.stream, g.upload(keys), c.byref(extras), distinct, None)
    same(distinct, values)
    for result, expected in zip(results, others, strict=True):
        same(result, expected)

    ordered, indices = np.sort(keys, None)[::3], output(keys.shape)
    for side in 0, 1:
        g.call("searchsorted", g.stream, g.upload(ordered), g.upload(keys), side, indices)
        same(indices, np.searchsorted(ordered, keys, "right" if side else "left"))


for _ in range(DRAWS):
    array, along = random_keys()
    check_topk(array, along)
    check_quantiles(array, along)
    check_compaction(array)
    check_histograms(array)
    check_searches(array)
print(f"{DRAWS} passed, 0 failed")
