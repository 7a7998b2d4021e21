"""Selection, by type, by the length of a row and by the pattern of the keys."""

from collections.abc import Iterator

import gpumat as g
import numpy as np
from trials import COUNT, Case, Extents, Host, Trial, case, data, expect, like, trial, with_torch

from cases.sort import PATTERNS

REALS = ("u8", "i16", "i32", "i64", "f16", "f32", "f64")


def topk(name: str, dtype: str, extents: Extents, k: int, pattern: str = "") -> Trial:
    """NumPy's partition does less: it gives neither positions nor order."""
    x = PATTERNS[pattern](data(dtype, extents))
    peers = {
        "NumPy": lambda: np.partition(x, -k),
        "PyTorch": with_torch(lambda torch, x: torch.topk(x, k), x),
    }
    wanted = np.sort(x)[..., : -k - 1 : -1]

    def verify(indices: Host) -> None:
        expect(np.take_along_axis(x, indices, -1), wanted)

    return trial(name, [x, k, -1, None, like(wanted), np.zeros(wanted.shape, "i8")], peers, verify)


def quantile(name: str, dtype: str, extents: Extents, axis: int, pattern: str = "") -> Trial:
    x = PATTERNS[pattern](data(dtype, extents))
    wanted = np.quantile(x.astype("f8"), 0.3, axis)
    peers = {"NumPy": lambda: np.partition(x, int(0.3 * extents[axis]), axis)}
    over = g.Axes(1, (axis,))
    return trial(name, [x, 0.3, over, like(wanted)], peers, lambda got: expect(got, wanted))


def mask_of(extents: Extents, percent: int) -> Host:
    return np.asarray(data("f32", extents, seed=1) < percent / 50 - 1)


def masked_select(name: str, dtype: str, extents: Extents, percent: int) -> Trial:
    x, mask = data(dtype, extents), mask_of(extents[:1], percent)
    peers = {"NumPy": lambda: x[mask], "NumPy's compress": lambda: x.compress(mask, 0)}
    return trial(name, [x, mask, like(x[mask]), None], peers)


def nonzero(name: str, dtype: str, extents: Extents, percent: int) -> Trial:
    x = mask_of(extents, percent).astype(data(dtype, (1,)).dtype)
    wanted = np.argwhere(x)
    peers = {"NumPy": x.nonzero, "PyTorch": with_torch(lambda torch, x: torch.nonzero(x), x)}
    return trial(name, [x, like(wanted), None], peers, lambda got: expect(got, wanted))


def histogram(name: str, dtype: str, bins: int, pattern: str = "") -> Trial:
    x = PATTERNS[pattern](data(dtype, (COUNT,)))
    low, high = (-1.0, 1.0) if x.dtype.kind == "f" else (float(x.min()), float(x.max()) + 1)
    peers = {"NumPy": lambda: np.histogram(x, bins, (low, high))[0]}
    return trial(name, [x, low, high, np.zeros(bins, "i8")], peers)


def bincount(name: str, dtype: str, bins: int) -> Trial:
    x = data(dtype, (COUNT,)) & (bins - 1)
    peers = {
        "NumPy": lambda: np.bincount(x, minlength=bins),
        "PyTorch": with_torch(lambda torch, x: torch.bincount(x), x),
    }
    return trial(name, [x, np.zeros(bins, "i8")], peers)


def searchsorted(name: str, dtype: str, length: int, count: int, pattern: str = "") -> Trial:
    ordered, x = np.sort(data(dtype, (length,), seed=1)), PATTERNS[pattern](data(dtype, (count,)))
    peers = {"NumPy": lambda: ordered.searchsorted(x)}
    return trial(name, [ordered, x, 0, np.zeros(count, "i8")], peers)


def unique(name: str, dtype: str, pattern: str = "") -> Trial:
    x = PATTERNS[pattern](data(dtype, (COUNT // 4,)))
    return trial(name, [x, None, like(np.unique(x)), None], {"NumPy": lambda: np.unique(x)})


def cases() -> Iterator[Case]:
    for dtype in REALS:
        yield case(topk, "topk", dtype, (COUNT,), 100)
        yield case(quantile, "quantile", dtype, (COUNT,), 0)
        yield case(histogram, "histogram", dtype, 256)
    for pattern in filter(None, PATTERNS):
        yield case(topk, "topk", "f32", (COUNT,), 100, pattern)
        yield case(quantile, "quantile", "f32", (COUNT,), 0, pattern)
    for dtype in ("f32", "f64"):
        for length, k in (8, 2), (64, 8), (100, 5), (256, 8), (1000, 5), (1000, 100), (50257, 40):
            yield case(topk, "topk", dtype, (COUNT // 4 // length, length), k)
        for length in 9, 49, 100, 1000, 10000:
            yield case(quantile, "quantile", dtype, (COUNT // 4 // length, length), 1)
    yield from (case(topk, "topk", "f32", (COUNT,), k) for k in (1, 1000, 50000))
    yield from (case(quantile, "quantile", "f32", (n, COUNT // 4 // n), 0) for n in (5, 512))
    for percent in 1, 50, 99:
        for dtype in ("u8", "f32", "f64"):
            yield case(masked_select, "masked_select", dtype, (COUNT,), percent)
        for extents in (COUNT,), (1024, 1024), (512, 512, 3):
            yield case(nonzero, "nonzero", "bool", extents, percent)
    yield from (case(masked_select, "masked_select", "f32", (COUNT // n, n), 50) for n in (3, 256))
    yield case(nonzero, "nonzero", "f32", (COUNT,), 50)
    yield from (case(histogram, "histogram", "f32", 256, p) for p in ("sorted", "constant"))
    yield from (case(histogram, "histogram", "f32", bins) for bins in (10, 100000))
    yield from (case(bincount, "bincount", t, n) for t, n in (("u8", 256), ("i64", 65536)))
    for dtype in ("i16", "f32", "f64"):
        yield from (case(searchsorted, "searchsorted", dtype, n, 65536) for n in (100, COUNT))
        yield from (case(unique, "unique", dtype, p) for p in ("", "256-keys"))
    yield case(searchsorted, "searchsorted", "f32", COUNT, 65536, "sorted")
    yield case(searchsorted, "searchsorted", "i16", COUNT, 256)
