"""The options of pad.h, filter.h and conv.h, for the comparison and the sweep."""

import ctypes as c
from typing import Any

EDGES = ("constant", "nearest", "reflect", "mirror", "wrap")
SIZES = ("same", "valid", "full")
Axes = c.c_int64 * 3


class Pad(c.Structure):
    _fields_ = [
        ("size_bytes", c.c_uint32),
        ("edge", c.c_int),
        ("before", c.c_int64 * 8),
        ("after", c.c_int64 * 8),
        ("constant", c.c_uint64 * 4),
    ]


class Filter(c.Structure):
    _fields_ = [
        ("size_bytes", c.c_uint32),
        *((name, c.c_int) for name in ("edge", "size", "method")),
        ("constant", c.c_double),
        ("origin", Axes),
    ]


class Conv(c.Structure):
    _fields_ = [
        ("size_bytes", c.c_uint32),
        ("channels_last", c.c_bool),
        *((name, Axes) for name in ("stride", "dilation", "padding", "end_padding")),
        ("groups", c.c_int64),
        ("activation", c.c_int),
        *((name, c.c_void_p) for name in ("bias", "shortcut", "residual", "packed")),
    ]


class Pool(c.Structure):
    _fields_ = [
        ("size_bytes", c.c_uint32),
        *((name, c.c_bool) for name in ("channels_last", "ceil_mode", "excludes_padding")),
        *((name, Axes) for name in ("stride", "dilation", "padding")),
    ]


def options(kind: type[c.Structure], **members: Any) -> Any:
    """A pointer to such options. A list fills an array from its start."""
    given = {name: tuple(v) if isinstance(v, list) else v for name, v in members.items()}
    return c.pointer(kind(c.sizeof(kind), **given))
