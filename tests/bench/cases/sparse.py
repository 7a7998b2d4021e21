"""Sparse products and conversions."""

import ctypes as c
from collections.abc import Iterator
from functools import cache
from typing import Any

import gpumat as g
import numpy as np
from scipy import sparse
from trials import Case, Trial, case, data, expect, like, trial

ENTRIES = 1 << 17
FORMATS = ["csr", "csc", "coo"]


class Layout(c.Structure):
    _fields_ = [("head", c.c_int32 * 4), ("sizes", c.c_int64 * 5)]


@cache
def triplets(dtype: str, row_entries: int) -> Any:
    side = max(ENTRIES // row_entries, 4 * row_entries)
    places = np.random.default_rng(0).integers(0, side, (2, ENTRIES), np.int32)
    return sparse.coo_array((data(dtype, (ENTRIES,)), tuple(places)), (side, side))


def upload(a: Any) -> c.c_void_p:
    head = c.sizeof(Layout), FORMATS.index(a.format), g.CODES[a.dtype], g.CODES[np.dtype("i4")]
    layout = Layout((c.c_int32 * 4)(*head), (c.c_int64 * 5)(*a.shape, a.nnz))
    arrays = (*(a.coords if a.format == "coo" else (a.indptr, a.indices)), a.data)
    return g.make("sparse_from_host", g.stream, c.byref(layout), *(x.ctypes.data for x in arrays))


def product(name: str, form: str, dtype: str, row_entries: int, columns: int) -> Trial:
    a = triplets(dtype, row_entries).tocsr().asformat(form)
    b = data(dtype, (a.shape[1], columns) if columns > 1 else (a.shape[1],), seed=1)
    return trial(name, [upload(a), b, None, like(b)], {"SciPy": lambda: a @ b})


def convert(name: str, source: str, target: str, row_entries: int) -> Trial:
    a = triplets("f64", row_entries)
    a = a if source == "triplets" else a.tocsr().asformat(source)
    given, options = upload(a), (c.c_int64 * 4)(32 | FORMATS.index(target) << 32)

    def made() -> c.c_void_p:
        return upload(a) if source == "triplets" else g.make(name, g.stream, given, options)

    def check() -> None:
        wanted = a.tocsr().asformat(target).data
        values = like(wanted)
        i64 = g.CODES[np.dtype("i8")]
        g.call("sparse_to_host", g.stream, made(), i64, None, None, values.ctypes.data)
        expect(values, wanted)

    peers = {"SciPy": lambda: a.asformat(target)}
    return Trial(lambda: g.library.gpumat_sparse_destroy(made()), peers, check)


def cases() -> Iterator[Case]:
    for row_entries in (2, 16, 200):
        for dtype in ("f32", "f64", "c64"):
            yield from (case(product, "spmm", "csr", dtype, row_entries, n) for n in (1, 4, 32))
        yield from (case(product, "spmm", form, "f64", row_entries, 1) for form in FORMATS[1:])
        for source, target in (("csr", "csc"), ("csr", "coo"), ("triplets", "csr")):
            yield case(convert, "sparse_convert", source, target, row_entries)
