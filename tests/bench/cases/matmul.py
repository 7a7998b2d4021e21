"""Products, of matrices and in einsum's notation."""

from collections.abc import Iterator

import numpy as np
from trials import Case, Extents, Trial, case, data, like, numpy_and_torch, trial

BATCH = 20000
SIZES = [(200, 200, 200), (1, 1, 1 << 19), (4, 4, 1 << 16), (1, 1000, 1000), (1000, 1, 1000)]
SIZES += [(700, 700, 1), (700, 700, 4), (50000, 3, 3), (3, 50000, 3), (2000, 8, 200)]
BATCHES = [(BATCH, 1, 1, 8), (BATCH, 3, 1, 3), (BATCH, 2, 2, 2), (BATCH, 3, 3, 3), (BATCH, 4, 4, 4)]
BATCHES += [(BATCH // 8, 8, 8, 8), (200, 32, 32, 32), (500, 1, 1, 500)]
NOTATIONS = {
    "bij,bj->bi": ((BATCH, 3, 3), (BATCH, 3)),
    "bi,bj->bij": ((BATCH, 3), (BATCH, 3)),
    "bi,bi->b": ((BATCH, 8), (BATCH, 8)),
    "bii->b": ((BATCH, 4, 4),),
    "ij,ji->": ((500, 500), (500, 500)),
    "bqd,bkd->bqk": ((16, 64, 32), (16, 64, 32)),
}


def product(dtype: str, sizes: Extents, layout: str = "") -> Trial:
    """The sizes are any batch's, then m, n and k."""
    *batch, m, n, k = sizes
    a, b = data(dtype, (*batch, m, k), layout), data(dtype, (*batch, k, n), layout, seed=1)
    out = like(a @ b)
    peers = numpy_and_torch(lambda lib, a, b, out: lib.matmul(a, b, out=out), a, b, out)
    return trial("matmul", [a, b, out], peers)


def einsum(name: str, notation: str, dtype: str) -> Trial:
    operands = tuple(data(dtype, extents, "", i) for i, extents in enumerate(NOTATIONS[notation]))
    peers = numpy_and_torch(lambda m, *arrays: m.einsum(notation, *arrays), *operands)
    return trial(name, [notation, operands, like(np.einsum(notation, *operands))], peers)


def cases() -> Iterator[Case]:
    for dtype in ("f32", "f64", "c64"):
        yield from (case(product, dtype, sizes) for sizes in [*SIZES, *BATCHES])
    for layout in ("transposed", "strided"):
        yield from (case(product, "f32", sizes, layout) for sizes in SIZES[:5])
    for dtype in ("f32", "f64"):
        yield from (case(einsum, "einsum", notation, dtype) for notation in NOTATIONS)
