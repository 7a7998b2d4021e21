"""Copies, transpositions, casts, fills, additions, joins and printing."""

import ctypes as c
from collections.abc import Iterator

import gpumat as g
import numpy as np
from trials import (
    COUNT,
    DTYPES,
    SIDE,
    Case,
    Extents,
    Host,
    Trial,
    bind,
    case,
    data,
    expect,
    like,
    numpy_and_torch,
    trial,
    with_torch,
    wrap,
    zeros,
)

PERMUTATIONS = [
    ((SIDE, SIDE), (1, 0)),
    ((1001, 999), (1, 0)),
    ((COUNT // 3, 3), (1, 0)),
    ((3, COUNT // 3), (1, 0)),
    ((COUNT // 4, 2, 2), (0, 2, 1)),
    ((COUNT // 9, 3, 3), (0, 2, 1)),
    ((COUNT // 16, 4, 4), (0, 2, 1)),
    ((COUNT // 256, 16, 16), (0, 2, 1)),
    ((512, 512, 4), (1, 0, 2)),
    ((16, 64, 32, 32), (0, 2, 3, 1)),
    ((4,) * 6 + (16, 16), (7, 5, 3, 1, 6, 4, 2, 0)),
]


def copied(name: str, x: Host, out: Host) -> Trial:
    def numpy_copy() -> Host:
        np.copyto(out, x, casting="unsafe")
        return out

    torch_copy = with_torch(lambda _, x, out: out.copy_(x), x, out)
    return trial(name, [x, out], {"NumPy": numpy_copy, "PyTorch": torch_copy})


def copy(name: str, dtype: str, extents: Extents, layout: str) -> Trial:
    x = np.broadcast_to(data(dtype, extents, layout), extents)
    return copied(name, x, like(x))


def permute(_: str, dtype: str, extents: Extents, axes: Extents) -> Trial:
    x = data(dtype, extents).transpose(axes)
    return copied("copy", x, like(x))


def cast(name: str, source: str, target: str, layout: str = "") -> Trial:
    x = data(source, (SIDE, SIDE), layout)
    x = np.abs(x * 100) if x.dtype.kind == "f" else x
    return copied(name, x, zeros(x.shape, DTYPES[target]))


def fill(name: str, dtype: str, extents: Extents, layout: str) -> Trial:
    out = data(dtype, extents, layout, seed=9)
    peers = {"NumPy": lambda: out.fill(3), "PyTorch": with_torch(lambda _, x: x.fill_(3), out)}
    return trial(name, [g.arg(3), out], peers, lambda x: expect(x, np.full(extents, 3)))


def add(name: str, dtype: str, extents: Extents, layout: str = "") -> Trial:
    x, y = data(dtype, extents), np.broadcast_to(data(dtype, extents, layout, seed=1), extents)
    out = like(x)
    return trial(
        name, [x, y, out], numpy_and_torch(lambda m, *a: m.add(*a[:2], out=a[2]), x, y, out)
    )


def concatenate(name: str, dtype: str, count: int, extents: Extents, axis: int) -> Trial:
    parts = list(data(dtype, (count, *extents)))
    out, arrays = like(np.concatenate(parts, axis)), [wrap(part) for part in parts]
    handles = (c.c_void_p * count)(*(array._as_parameter_ for array in arrays))
    peers = numpy_and_torch(lambda m, out, *x: m.concatenate(x, axis, out=out), out, *parts)

    def verify(joined: Host, _kept: object = arrays) -> None:
        expect(joined, np.concatenate(parts, axis))

    return trial(name, [handles, count, axis, out], peers, verify)


def print_in_full(_: str, dtype: str) -> Trial:
    x, text = data(dtype, (4096,)), c.create_string_buffer(1 << 18)
    libc = c.CDLL(None)
    libc.fmemopen.restype = c.c_void_p
    file = c.c_void_p(libc.fmemopen(text, c.c_size_t(len(text)), b"w"))
    run, _arrays = bind("array_print", [x, (c.c_uint32 * 2)(8, 1), file])

    def ours() -> None:
        run()
        libc.rewind(file)

    def check() -> None:
        ours()
        assert np.array_equal(np.array(text.value.strip(b"[]\n").split(b",")).astype(x.dtype), x)

    return Trial(ours, {"Python": lambda: repr(x.tolist())}, check)


def cases() -> Iterator[Case]:
    square, narrow = (SIDE, SIDE), (COUNT // 3, 3)
    for dtype in ("u8", "f16", "f32", "f64"):
        yield from (case(permute, "permute", dtype, *way) for way in PERMUTATIONS)
    yield from (case(permute, "permute", "c128", *way) for way in PERMUTATIONS[:7:2])
    for dtype in ("u8", "f32", "f64"):
        for layout in ("", "strided", "reversed", "row", "column"):
            yield case(copy, "copy", dtype, square, layout)
        for layout in ("padded", "reversed", "row", "column"):
            yield case(copy, "copy", dtype, narrow, layout)
        yield from (case(fill, "fill", dtype, square, layout) for layout in ("", "strided"))
        yield case(fill, "fill", dtype, narrow, "padded")
        yield from (case(add, "add", dtype, square, way) for way in ("transposed", "strided"))
        yield from (case(add, "add", dtype, narrow, way) for way in ("padded", "row"))
        yield case(concatenate, "concatenate", dtype, 2, (SIDE // 2, SIDE), 1)
        yield case(concatenate, "concatenate", dtype, 3, (COUNT // 4, 1), 1)
    yield case(concatenate, "concatenate", "f32", 1000, (4, 16), 0)
    for dtype in ("bool", "u8", "i16", "i64", "f16", "f32", "c64"):
        yield case(add, "add", dtype, square)
    targets = ("bool", "u8", "i16", "i32", "i64", "f16", "f32", "f64")
    for source in targets:
        yield from (case(cast, "cast", source, target) for target in targets if target != source)
    pairs = [("i8", "u8"), ("u32", "f32"), ("u64", "f64"), ("f64", "u64"), ("f32", "u32")]
    pairs += [("f32", "c64"), ("c64", "f32"), ("c64", "c128"), ("c128", "c64")]
    yield from (case(cast, "cast", *pair) for pair in pairs)
    yield from (case(cast, "cast", "u8", "f32", layout) for layout in ("transposed", "strided"))
    yield from (case(print_in_full, "print", dtype) for dtype in ("i32", "f32", "f64"))
