"""A small ctypes binding, for the scripts here that check gpumat against NumPy, SciPy and PyTorch.

Run one as `GPUMAT_BACKEND=cpu python tests/crosscheck/NAME.py BUILD_FOLDER`.
"""

import ctypes as c
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Host = NDArray[Any]

NAMES = "bool i1 i2 i4 i8 u1 u2 u4 u8 f2 bf16 f4 f8 c8 c16"
CODES = {np.dtype(name): code for code, name in enumerate(NAMES.split(), 1) if name != "bf16"}
DTYPES = {code: dtype for dtype, code in CODES.items()}


class Shape(c.Structure):
    _fields_ = [("rank", c.c_int32), ("extent", c.c_int64 * 8)]


class Axes(c.Structure):
    _fields_ = [("count", c.c_int32), ("axis", c.c_int32 * 8)]


class Arg(c.Structure):
    _fields_ = [("head", c.c_int32 * 2), ("name", c.c_char_p), ("value", c.c_uint64 * 2)]


class Args(c.Structure):
    _fields_ = [("items", c.POINTER(Arg)), ("count", c.c_size_t)]


class Error(c.Structure):
    _fields_ = [("status", c.c_int), ("message", c.c_char * 4096)]


class WrapOptions(c.Structure):
    _fields_ = [
        ("size_bytes", c.c_uint32),
        ("offset_bytes", c.c_uint64),
        ("strides_elems", c.POINTER(c.c_int64)),
    ]


class Refused(Exception):
    pass


library = c.CDLL(str(Path(sys.argv[1] if len(sys.argv) > 1 else "build", "lib", "libgpumat.so")))


def value(result: Any, name: str, *arguments: Any) -> Any:
    """Calls gpumat_NAME, which returns that ctypes type. A Python int goes as an int64_t."""
    function = library[f"gpumat_{name}"]
    function.restype = result
    return function(*(c.c_int64(a) if isinstance(a, int) else a for a in arguments))


def call(name: str, *arguments: Any) -> None:
    """Calls a function that returns a status."""
    if value(c.c_int, name, *arguments) != 0:
        raise Refused(value(c.POINTER(Error), "last_error").contents.message.decode())


def make(name: str, *arguments: Any) -> c.c_void_p:
    """Calls a function whose last parameter receives a handle."""
    handle = c.c_void_p()
    call(name, *arguments, c.byref(handle))
    return handle


def shape(extents: Sequence[int]) -> Shape:
    return Shape(len(extents), (c.c_int64 * 8)(*extents))


runtime = make("runtime_create", None)
stream = c.c_void_p(value(c.c_void_p, "default_stream", runtime))


class Array:
    """Owns a gpumat_array, and can be passed wherever one is wanted."""

    def __init__(self, handle: c.c_void_p, base: "Array | None" = None) -> None:
        self._as_parameter_ = handle
        self.base = base
        self.destroy = library.gpumat_array_destroy

    def __del__(self) -> None:
        self.destroy(self._as_parameter_)

    def download(self) -> Host:
        extents = value(Shape, "array_shape", self)
        host = np.empty(extents.extent[: extents.rank], DTYPES[value(c.c_int, "array_dtype", self)])
        call("array_to_host", stream, self, host.ctypes.data, host.nbytes)
        return host


def empty(extents: Sequence[int], dtype: DTypeLike) -> Array:
    return Array(make("array_create", stream, CODES[np.dtype(dtype)], shape(extents)))


def upload(host: Host) -> Array:
    """A device array with the same elements and the same strides."""
    if host.size == 0:
        return empty(host.shape, host.dtype)
    begin, end = np.lib.array_utils.byte_bounds(host)
    size = end - begin
    whole = Array(
        make("array_from_host", stream, CODES[np.dtype("u1")], shape([size]), begin, size)
    )
    memory = c.c_void_p()
    call("array_native", whole, c.byref(memory), c.byref(c.c_uint64()))
    strides = (c.c_int64 * 8)(*(stride // host.itemsize for stride in host.strides))
    options = WrapOptions(c.sizeof(WrapOptions), host.ctypes.data - begin, strides)
    layout = CODES[host.dtype], shape(host.shape)
    return Array(make("array_wrap", runtime, *layout, memory, size, c.byref(options)), whole)


def arg(item: Array | bool | int | float) -> Any:
    if isinstance(item, Array):
        return value(Arg, "arg_array", item)
    if isinstance(item, float):
        return value(Arg, "arg_f64", c.c_double(item))
    return value(Arg, "arg_bool" if isinstance(item, bool) else "arg_i64", item)


def args(*items: Array | bool | int | float) -> Args:
    return Args((Arg * len(items))(*map(arg, items)), len(items))


def random_view(rng: np.random.Generator, extents: Sequence[int], dtype: DTypeLike) -> Host:
    """Random elements, with the axes in any order in memory, and some stepped or reversed."""
    order = rng.permutation(len(extents))
    steps = [int(rng.choice([1, 1, 1, 2, -1])) for _ in extents]
    padded = [extents[axis] * abs(steps[axis]) for axis in order]
    kind = np.dtype(dtype).kind
    if kind in "iub":
        whole = rng.integers(0, 2 if kind == "b" else 2**64, padded, np.uint64).astype(dtype)
    else:
        parts = rng.standard_normal([2, *padded])
        whole = np.asarray(parts[0] + 1j * parts[1] if kind == "c" else parts[0]).astype(dtype)
    index: Any = (*(slice(None, None, step) for step in steps), ...)
    view: Host = whole.transpose(np.argsort(order))[index]
    return view
