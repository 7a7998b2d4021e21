"""Dense linear algebra, from one matrix to a batch of many tiny ones."""

from collections.abc import Iterator

import numpy as np
from trials import Case, Extents, Host, Trial, case, data, expect, like, numpy_and_torch, trial

SHAPES = [(5000, 2, 2), (5000, 3, 3), (1000, 8, 8), (40, 32, 32), (200, 200)]
NAMES = {"inverse": "inv", "determinant": "det", "cholesky": "cholesky"}


def positive(dtype: str, extents: Extents) -> Host:
    a = data(dtype, extents)
    return np.asarray(a @ a.conj().mT / extents[-1] / 8 + np.eye(extents[-1]), a.dtype)


def of_matrix(name: str, dtype: str, extents: Extents) -> Trial:
    a = positive(dtype, extents)
    peers = numpy_and_torch(lambda m, a: getattr(m.linalg, NAMES[name])(a), a)
    return trial(name, [a, like(peers["NumPy"]())], peers)


def solve(name: str, dtype: str, extents: Extents) -> Trial:
    a, b = positive(dtype, extents), data(dtype, (*extents[:-1], 1), seed=1)
    return trial(name, [a, b, like(b)], numpy_and_torch(lambda m, a, b: m.linalg.solve(a, b), a, b))


def qr(name: str, dtype: str, extents: Extents) -> Trial:
    a = data(dtype, extents)
    q, r = np.linalg.qr(a)
    peers = numpy_and_torch(lambda m, a: m.linalg.qr(a), a)
    return trial(name, [a, like(q), like(r)], peers, lambda got: expect(abs(got), abs(r)))


def eigenvalues(name: str, dtype: str, extents: Extents) -> Trial:
    a = positive(dtype, extents)
    peers = numpy_and_torch(lambda m, a: m.linalg.eigvalsh(a), a)
    return trial(name, [a, like(peers["NumPy"]()), None], peers)


def cases() -> Iterator[Case]:
    for dtype in ("f32", "f64", "c64"):
        for extents in SHAPES:
            yield from (case(of_matrix, name, dtype, extents) for name in NAMES)
            yield case(solve, "solve", dtype, extents)
    for extents in SHAPES[1:]:
        yield case(qr, "qr", "f64", extents)
        yield case(eigenvalues, "eigh", "f64", extents)
    yield case(qr, "qr", "f64", (10000, 8))
