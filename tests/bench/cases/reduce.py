"""Reductions and scans."""

import ctypes as c
from collections.abc import Iterator
from typing import Any

import gpumat as g
import numpy as np
from trials import (
    COUNT,
    SIDE,
    Case,
    Extents,
    Host,
    Trial,
    case,
    data,
    expect,
    like,
    numpy_and_torch,
    trial,
    with_torch,
)

REDUCTIONS = [
    "sum",
    "prod",
    "amin",
    "amax",
    "argmin",
    "argmax",
    "mean",
    "var",
    "norm",
    "any",
    "all",
]
SCANS = {"cumsum": (1, np.add), "cumprod": (2, np.multiply), "cummax": (4, np.maximum)}
SHAPES: list[tuple[Extents, int]] = [
    ((SIDE, SIDE), 1),
    ((SIDE, SIDE), 0),
    ((COUNT // 3, 3), 1),
    ((COUNT // 3, 3), 0),
]
MORE_SHAPES = [
    ((3, COUNT // 3), 0),
    ((COUNT // 20, 20), 1),
    ((COUNT // 20, 20), 0),
    ((COUNT // 100, 100), 1),
    ((COUNT // 16, 4, 4), 1),
]


def over(axis: int) -> g.Axes:
    return g.Axes(1, (c.c_int32 * 8)(axis))


def terms(name: str, dtype: str, extents: Extents, layout: str) -> Host:
    """Products stay in range, and no search can stop early."""
    x = data(dtype, extents, "" if layout == "sorted" else layout)
    if layout == "sorted":
        return np.sort(x, axis=None).reshape(extents)
    if name in ("any", "all") or (dtype == "bool" and name.startswith(("arg", "am"))):
        return np.full_like(x, name in ("all", "amin", "argmin"))
    return 1 + x / 1024 if "prod" in name and x.dtype.kind in "fc" else x


def widened(x: Host) -> Host:
    return x.astype(np.promote_types(x.dtype, "f8")) if x.dtype.kind in "fc" else x


def reduction(name: str, dtype: str, extents: Extents, axis: int, layout: str = "") -> Trial:
    def theirs(m: Any, x: Any) -> Any:
        return (m.linalg.vector_norm if name == "norm" else getattr(m, name))(x, axis=axis)

    x = terms(name, dtype, extents, layout)
    arguments = [1 + REDUCTIONS.index(name), x, over(axis), like(theirs(np, x))]
    peers = numpy_and_torch(theirs, x)
    return trial("reduce", arguments, peers, lambda got: expect(got, theirs(np, widened(x))))


def dot(name: str, dtype: str, extents: Extents, axis: int) -> Trial:
    x, y = data(dtype, extents), data(dtype, extents, seed=1)
    notation = "ij,ij->" + "ji"[axis]
    peers = numpy_and_torch(lambda m, x, y: m.einsum(notation, x, y), x, y)
    if extents[0] == 1:
        peers = numpy_and_torch(lambda m, x, y: m.dot(x, y), x[0], y[0])
    return trial(name, [x, y, over(axis), np.zeros(extents[1 - axis], x.dtype)], peers)


def greatest_distance(_: str, dtype: str) -> Trial:
    x, y = data(dtype, (COUNT,)), data(dtype, (COUNT,), seed=1)
    peers = numpy_and_torch(lambda m, x, y: m.amax(m.abs(x - y)), x, y)
    arguments = [4, "x, y -> abs(x - y)", (x, y), over(0), np.zeros((), x.dtype)]
    return trial("map_reduce", arguments, peers)


def scan(name: str, dtype: str, extents: Extents, axis: int, layout: str = "") -> Trial:
    x, (code, join) = terms(name, dtype, extents, layout), SCANS[name]
    out = like(join.accumulate(x, axis))
    peers = {
        "NumPy": lambda: join.accumulate(x, axis, out=out),
        "PyTorch": with_torch(lambda m, x, out: getattr(m, name)(x, axis, out=out), x, out),
    }
    wanted = join.accumulate(widened(x), axis)
    return trial("scan", [code, x, axis, out], peers, lambda got: expect(got, wanted))


def cases() -> Iterator[Case]:
    whole = (COUNT,)
    for dtype in ("bool", "u8", "i16", "i32", "i64", "u64", "f16", "f32", "f64"):
        yield from (case(reduction, name, dtype, whole, 0) for name in ("sum", "amax", "argmax"))
    for dtype in ("bool", "u8", "i32", "f32"):
        yield from (case(reduction, name, dtype, whole, 0) for name in ("any", "all"))
    for dtype in ("u8", "i32", "f32", "f64", "c64"):
        for name in ("prod", "mean", "var", "norm"):
            yield case(reduction, name, dtype, whole, 0)
    for shape in SHAPES:
        for dtype in ("u8", "i32", "f32", "f64"):
            yield from (case(reduction, name, dtype, *shape) for name in ("sum", "amin", "argmin"))
        yield from (case(reduction, name, "f32", *shape) for name in ("mean", "var", "norm"))
        yield from (case(reduction, name, "bool", *shape) for name in ("any", "sum"))
        yield case(reduction, "sum", "c64", *shape)
        yield case(dot, "dot", "f32", *shape)
    for shape in MORE_SHAPES:
        yield from (case(reduction, name, "f32", *shape) for name in ("sum", "amax", "argmax"))
        yield case(reduction, "amax", "u8", *shape)
    for layout in ("strided", "reversed", "sorted"):
        yield from (case(reduction, name, "f32", whole, 0, layout) for name in ("sum", "argmax"))
    yield from (case(reduction, "sum", dtype, whole, 0) for dtype in ("c64", "c128"))
    yield from (case(dot, "dot", dtype, (1, COUNT), 1) for dtype in ("f32", "f64", "c64", "i32"))
    yield from (case(greatest_distance, "map_reduce", dtype) for dtype in ("i16", "f32"))

    for dtype in ("bool", "u8", "i32", "i64", "f32", "f64", "c64"):
        yield case(scan, "cumsum", dtype, whole, 0)
    for dtype in ("i32", "f32", "f64"):
        yield from (case(scan, name, dtype, whole, 0) for name in ("cumprod", "cummax"))
    for shape in [*SHAPES, *MORE_SHAPES[::2]]:
        yield from (case(scan, "cumsum", dtype, *shape) for dtype in ("i32", "f32"))
    yield case(scan, "cumsum", "f32", whole, 0, "reversed")
