"""Maps: each operator and function by type, then a few of them by layout."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import special
from trials import COUNT, SIDE, Case, Extents, Trial, case, data, like, numpy_and_torch, trial

FUNCTIONS = """sqrt cbrt floor rint exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos
    arctan sinh cosh tanh arcsinh arccosh arctanh abs sign isnan erf erfc sigmoid"""
DOMAINS = dict.fromkeys(["sqrt", "log", "log2", "log10", "power"], 1.01) | {"arccosh": 2.01}
OPERATORS = {"add": "x + y", "multiply": "x * y", "less": "x < y", "equal": "x == y"}
OPERATORS |= {"floor_divide": "x // y", "remainder": "x % y", "divide": "x / y"}
OPERATORS |= {"bitwise_and": "x & y", "logical_and": "x && y", "bitwise_right_shift": "x >> y"}
FORMULAS: dict[str, Callable[..., Any]] = {
    "x > y ? x : 0": lambda m, x, y: m.where(x > y, x, 0),
    "clamp(x, 10, 100)": lambda m, x, y: m.clip(x, 10, 100),
    "3 * x + y": lambda m, x, y: 3 * x + y,
    "x > 0 && y < 1": lambda m, x, y: (x > 0) & (y < 1),
    "tanh(x * y + 1) * x": lambda m, x, y: m.tanh(x * y + 1) * x,
}


def function(name: str, dtype: str, layout: str = "") -> Trial:
    x = data(dtype, (SIDE // 2, SIDE), layout)
    x = x + DOMAINS[name] if name in DOMAINS else x
    theirs = getattr(np, name, None) or getattr(special, name.replace("sigmoid", "expit"))
    out = like(theirs(x))
    call = numpy_and_torch(lambda m, x, out: getattr(m, name)(x, out=out), x, out)
    if name not in ("real", "angle"):
        call["NumPy"] = lambda: theirs(x, out=out)
    else:
        call["NumPy"] = lambda: np.ascontiguousarray(theirs(x))
    spelling = {"invert": "~", "negative": "-"}.get(name, name)
    return trial("map", [f"x -> {spelling}(x)", (x,), out], call)


def binary(name: str, dtype: str, extents: Extents, layout: str = "") -> Trial:
    x, y = data(dtype, extents), data(dtype, extents, layout, seed=1)
    x = x + DOMAINS[name] if name in DOMAINS else x
    if name in ("floor_divide", "remainder") and x.dtype.kind in "iu":
        y = y >> 4 * y.itemsize | 1
    out = like(getattr(np, name)(x, y))
    peers = numpy_and_torch(lambda m, x, y, out: getattr(m, name)(x, y, out=out), x, y, out)
    return trial("map", [f"x, y -> {OPERATORS.get(name, name + '(x, y)')}", (x, y), out], peers)


def with_number(name: str, dtype: str, number: float, given_as: str) -> Trial:
    x = data(dtype, (COUNT,))
    out = like(getattr(np, name)(x, number))
    peers = numpy_and_torch(lambda m, x, out: getattr(m, name)(x, number, out=out), x, out)
    text = OPERATORS.get(name, f"{name}(x, y)")
    if given_as == "literal":
        return trial("map", [f"x -> {text.replace('y', str(number))}", (x,), out], peers)
    return trial("map", [f"x, y -> {text}", (x, number), out], peers)


def formula(text: str, dtype: str) -> Trial:
    x, y = data(dtype, (COUNT,)), data(dtype, (COUNT,), seed=1)
    peers = numpy_and_torch(FORMULAS[text], x, y)
    return trial("map", [f"x, y -> {text}", (x, y), like(peers["NumPy"]())], peers)


def choice(name: str, dtype: str) -> Trial:
    mask, x, y = data("bool", (COUNT,), seed=2), data(dtype, (COUNT,)), data(dtype, (COUNT,), "", 1)
    peers = numpy_and_torch(lambda m, *arrays: m.where(*arrays), mask, x, y)
    return trial("map", [f"c, x, y -> {name}(c, x, y)", (mask, x, y), like(x)], peers)


def cases() -> Iterator[Case]:
    whole, half = (COUNT,), (COUNT // 2,)
    for dtype in ("f32", "f64"):
        yield from (case(function, name, dtype) for name in FUNCTIONS.split())
        for name in ("power", "arctan2", "hypot", "fmod", "floor_divide", "remainder", "divide"):
            yield case(binary, name, dtype, half)
        yield from (case(with_number, "power", dtype, n, "literal") for n in (2, -1))
        yield case(with_number, "power", dtype, 2, "scalar")
        yield case(formula, "tanh(x * y + 1) * x", dtype)
    yield from (case(function, name, "f16") for name in ("exp", "sqrt", "abs"))
    yield from (case(function, "exp", "f32", layout) for layout in ("strided", "transposed"))
    for dtype in ("c64", "c128"):
        for name in ("abs", "angle", "conj", "real", "exp", "sqrt"):
            yield case(function, name, dtype)
        yield from (case(binary, name, dtype, half) for name in ("add", "multiply", "divide"))
    for dtype in ("u8", "i8", "i16", "i32", "i64", "f16", "f32", "f64"):
        for name in ("add", "multiply", "maximum", "less"):
            yield case(binary, name, dtype, whole)
        yield case(with_number, "less", dtype, 7, "scalar")
        yield case(choice, "where", dtype)
        yield from (case(formula, text, dtype) for text in list(FORMULAS)[:4])
    for dtype in ("u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"):
        yield case(with_number, "floor_divide", dtype, 7, "literal")
        yield case(with_number, "remainder", dtype, 10, "scalar")
        yield case(with_number, "bitwise_right_shift", dtype, 3, "literal")
        yield case(binary, "floor_divide", dtype, half)
    for dtype in ("i8", "i16", "i32"):
        yield from (case(function, name, dtype) for name in ("abs", "invert", "negative"))
        yield case(with_number, "power", dtype, 5, "literal")
    yield case(function, "invert", "bool")
    for name in ("bitwise_and", "logical_and", "equal"):
        yield from (case(binary, name, dtype, whole) for dtype in ("bool", "u8"))
    for dtype in ("u8", "f32", "f64"):
        for layout in ("transposed", "strided", "reversed", "padded", "row", "column"):
            yield case(binary, "multiply", dtype, (SIDE, SIDE), layout)
        for layout in ("transposed", "padded", "row", "column"):
            yield from (case(binary, "multiply", dtype, (COUNT // n, n), layout) for n in (3, 20))
        yield case(binary, "multiply", dtype, (COUNT // 16, 4, 4), "column")
