"""Sorts, by type, by the length of a row and by the pattern of the keys."""

from collections.abc import Callable, Iterator

import numpy as np
from trials import Case, Extents, Host, Trial, case, data, like, trial

COUNT = 1 << 18
PATTERNS: dict[str, Callable[[Host], Host]] = {
    "": lambda x: x,
    "sorted": np.sort,
    "falling": lambda x: np.sort(x)[::-1].copy(),
    "nearly-sorted": lambda x: np.where(np.arange(x.size) % 100 == 0, x, np.sort(x)),
    "constant": lambda x: np.full_like(x, x[0]),
    "4-keys": lambda x: x[data("u8", x.shape) % 4],
    "256-keys": lambda x: x[data("u8", x.shape)],
    "skewed": lambda x: x**9 if x.dtype.kind == "f" else x >> data("u8", x.shape) % 32,
}


def sort(name: str, dtype: str, extents: Extents, axis: int, pattern: str = "") -> Trial:
    """PyTorch's sorts are never the faster. NumPy's stable one is, for bytes."""
    x = PATTERNS[pattern](data(dtype, extents))
    if name == "argsort":
        peers = {"NumPy": lambda: np.argsort(x, axis, kind="stable")}
        return trial(name, [x, axis, np.zeros(extents, "i8")], peers)
    return trial(
        name, [x, axis, like(x)], {"NumPy": lambda: np.sort(x, axis, stable=x.itemsize < 2)}
    )


def sort_by_key(name: str, dtype: str) -> Trial:
    keys, values = data(dtype, (COUNT,)), data("f32", (COUNT,), seed=1)
    peers = {"NumPy": lambda: values[np.argsort(keys, kind="stable")]}
    return trial(name, [keys, values, 0, None, like(values)], peers)


def cases() -> Iterator[Case]:
    for name in ("sort", "argsort"):
        for dtype in ("bool", "u8", "i16", "i32", "i64", "f16", "f32", "f64"):
            yield case(sort, name, dtype, (COUNT,), 0)
        for dtype in ("i32", "f32", "f64"):
            yield from (case(sort, name, dtype, (COUNT,), 0, p) for p in PATTERNS if p)
        for dtype in ("u8", "f32", "f64"):
            for length in (3, 16, 100, 1000, 10000):
                yield case(sort, name, dtype, (COUNT // length, length), 1)
        yield from (case(sort, name, "f32", (n, COUNT // n), 0) for n in (5, 512))
    yield from (case(sort_by_key, "sort_by_key", dtype) for dtype in ("u8", "i32", "f64"))
