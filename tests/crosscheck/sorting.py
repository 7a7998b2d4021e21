"""The sorts, gathers and scatters against NumPy, on seeded random shapes, strides and types."""

import ctypes as c
import warnings
from typing import Any

import gpumat as g
import numpy as np

warnings.simplefilter("ignore")
rng = np.random.default_rng(1)
types = list(g.CODES)
same = np.testing.assert_array_equal


def output(like: g.Host) -> g.Array:
    return g.upload(g.random_view(rng, like.shape, like.dtype))


def random_extents() -> tuple[list[int], int]:
    extents = [int(extent) for extent in rng.integers(0, 7, rng.integers(1, 5))]
    axis = int(rng.integers(len(extents)))
    longest = 200_000 // max(1, int(np.prod(extents)))
    extents[axis] = int(rng.integers(1, rng.choice([10, 300, longest])))
    return extents, axis


def check_sorts(keys: g.Host, axis: int) -> None:
    if keys.dtype.kind == "f":
        special = rng.random(keys.shape) < 0.1
        keys[special] = rng.choice([np.nan, -np.nan, np.inf, -np.inf, 0, -0.0], special.sum())
    elif keys.dtype.kind != "b":
        keys >>= int(rng.integers(8 * keys.itemsize))
    order = np.argsort(keys, axis, kind="stable")
    result, indices = output(keys), output(order)
    g.call("sort", g.stream, g.upload(keys), axis, result)
    same(result.download(), np.take_along_axis(keys, order, axis), strict=True)
    g.call("argsort", g.stream, g.upload(keys), axis, indices)
    same(indices.download(), order, strict=True)


def check_sums(got: g.Host, table: g.Host, places: Any, values: g.Host) -> None:
    """A short sum has the bits of add.at's. A long one rounds only in its first additions."""

    def added(start: g.Host, terms: Any) -> g.Host:
        np.add.at(start, places, terms)
        return start

    plain_adds = 16 if table.itemsize == 2 else 250
    counts = added(np.zeros(table.shape, int), 1)
    is_long = (counts > plain_adds) & (table.dtype.kind in "fc")
    same(got[~is_long], added(table.copy(), values)[~is_long], strict=True)
    if is_long.any():
        errors = abs(got - added(table.astype(np.clongdouble), values))
        sizes = added(abs(table).astype("f8"), abs(values))
        assert (errors <= plain_adds / 2 * np.finfo(table.dtype).eps * sizes)[is_long].all()


def check_indexing(table: g.Host, axis: int, suffix: str) -> None:
    length = table.shape[axis]
    if suffix:
        extents = [1 if rng.random() < 0.2 else extent for extent in table.shape]
        extents[axis] = int(rng.integers(2 * length))
    else:
        extents = list(rng.integers(0, 30, rng.integers(0, 3)))
    indices = g.random_view(rng, extents, rng.choice(["i4", "i8"]))
    indices[...] = rng.integers(-length, length, extents)
    where: Any = np.indices(table.shape, sparse=True) if suffix else [slice(None)] * table.ndim
    selection = (*where[:axis], indices, *where[axis + 1 :])

    values = np.asarray(table[selection])
    gathered = output(values)
    g.call("gather" + suffix, g.stream, g.upload(table), axis, g.upload(indices), gathered)
    same(gathered.download(), values, strict=True)

    values = g.random_view(rng, values.shape, values.dtype)
    places = (*where[:axis], indices.copy(), *where[axis + 1 :])

    def scattered(name: str) -> g.Host:
        target = g.upload(table)
        g.call(name + suffix, g.stream, g.upload(values), axis, g.upload(indices), target)
        return target.download()

    assigned = table.copy()
    assigned[places] = values.copy()
    same(scattered("scatter"), assigned, strict=True)
    check_sums(scattered("scatter_add"), table, places, values.copy())


def check_concatenate(first: g.Host, axis: int) -> None:
    second = np.flip(first, axis).take(range(first.shape[axis] // 2), axis)
    expected = np.concatenate([first, second], axis)
    parts, joined = [g.upload(first), g.upload(second)], output(expected)
    handles = (c.c_void_p * 2)(*(part._as_parameter_ for part in parts))
    g.call("concatenate", g.stream, handles, 2, axis, joined)
    same(joined.download(), expected, strict=True)


for _ in range(500):
    shape, along = random_extents()
    array = g.random_view(rng, shape, types[rng.integers(len(types))])
    check_indexing(array, along, "")
    check_indexing(array, along, "_elements")
    check_concatenate(array, along)
    if array.dtype.kind != "c":
        check_sorts(array, along)
print("500 passed, 0 failed")
