"""Gathers and scatters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from trials import Case, Extents, Host, Trial, case, data, like, trial, with_torch

COUNT = 1 << 18
TABLES = [((256,), 0), ((COUNT,), 0), ((4096, 3), 0), ((4096, 64), 0), ((512, 512), 1)]
TABLES += [((COUNT // 4, 4), 1)]


def positions(extents: Extents, length: int, dtype: str = "i8") -> Host:
    return np.random.default_rng(0).integers(0, length, extents).astype(dtype)


def slabs(dtype: str, extents: Extents, axis: int) -> tuple[Host, Host, Host]:
    """A table, indices along its axis, and values for them."""
    table = data(dtype, extents).copy()
    indices = positions((COUNT * extents[axis] // table.size,), extents[axis])
    return table, indices, np.take(table, indices, axis)


def gather(name: str, dtype: str, extents: Extents, axis: int) -> Trial:
    table, indices, out = slabs(dtype, extents, axis)
    select = with_torch(
        lambda m, t, i, out: m.index_select(t, axis, i, out=out), table, indices, out
    )
    peers = {"NumPy": lambda: np.take(table, indices, axis), "PyTorch": select}
    return trial(name, [table, axis, indices, like(out)], peers)


def scatter(name: str, dtype: str, extents: Extents, axis: int) -> Trial:
    table, indices, values = slabs(dtype, extents, axis)
    places: Any = (*[slice(None)] * axis, indices)
    method = "index_add_" if name == "scatter_add" else "index_copy_"

    def numpy_scatter() -> Host:
        if name == "scatter_add":
            np.add.at(table, places, values)
        else:
            table[places] = values
        return table

    torch = with_torch(lambda _, t, i, v: getattr(t, method)(axis, i, v), table, indices, values)
    return trial(
        name, [values, axis, indices, table.copy()], {"NumPy": numpy_scatter, "PyTorch": torch}
    )


def gather_elements(name: str, dtype: str, extents: Extents, axis: int) -> Trial:
    table, indices = data(dtype, extents), positions(extents, extents[axis])
    out = like(table)
    torch = with_torch(lambda m, t, i, out: m.gather(t, axis, i, out=out), table, indices, out)
    peers = {"NumPy": lambda: np.take_along_axis(table, indices, axis), "PyTorch": torch}
    return trial(name, [table, axis, indices, out], peers)


def cases() -> Iterator[Case]:
    for table in TABLES:
        yield from (case(gather, "gather", dtype, *table) for dtype in ("u8", "f32", "f64"))
        yield case(scatter, "scatter", "f32", *table)
        yield from (case(scatter, "scatter_add", dtype, *table) for dtype in ("i32", "f32"))
    yield from (case(scatter, "scatter_add", t, (256,), 0) for t in ("u8", "i64", "f64", "c64"))
    for extents, axis in (((512, 512), 0), ((512, 512), 1), ((COUNT // 4, 4), 1)):
        yield case(gather_elements, "gather_elements", "f32", extents, axis)
