"""Sparse matrices, their solvers and minimum-norm least squares against SciPy and NumPy, on seeded
random shapes, formats, strides and types."""

import ctypes as c
from typing import Any

import gpumat as g
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import gmres

rng = np.random.default_rng(1)
same = np.testing.assert_array_equal
CSR, CSC, COO, BSR = range(4)
BICGSTAB, CG, GMRES = range(3)
JACOBI, NONE, ILU0, ILUT, IC0 = range(5)


def sized(fields: str, *kinds: Any) -> Any:
    """Makes structs that begin with their size."""
    members = [("size_bytes", c.c_uint32), *zip(fields.split(), kinds, strict=True)]
    struct = type("Struct", (c.Structure,), {"_fields_": members})
    return lambda *values, **named: c.byref(struct(c.sizeof(struct), *values, **named))


I32, I64, F64, POINTER = c.c_int32, c.c_int64, c.c_double, c.c_void_p
layout = sized("format dtype index rows columns count height width", *[I32] * 3, *[I64] * 5)
conversion = sized("format dtype index height width", *[I32] * 3, I64, I64)
factors = sized("alpha beta", g.Arg, g.Arg)
assembly = sized("accumulates", c.c_bool)
iteration = sized(
    "method preconditioner from_x tolerance most progress user precondition its_user restart drop",
    *(I32, I32, c.c_bool, F64, I64, *[POINTER] * 4, I64, F64),
)


class Report(c.Structure):
    _fields_ = [("column", I64), ("iterations", I64), ("residual", F64)]


class Sparse:
    def __init__(self, handle: c.c_void_p, like: Any) -> None:
        self._as_parameter_, self.shape, self.dtype = handle, like.shape, like.dtype
        self.destroy = g.library.gpumat_sparse_destroy

    def __del__(self) -> None:
        self.destroy(self._as_parameter_)

    def dense(self) -> g.Host:
        result = g.empty(self.shape, self.dtype)
        g.call("sparse_to_dense", g.stream, self, result)
        return result.download()

    def converted(self, to: int) -> "Sparse":
        sides = [next(s for s in (3, 2, 1) if n % s == 0) if to == BSR else 0 for n in self.shape]
        index = g.CODES[np.dtype("i8")] if rng.random() < 0.2 else 0
        return Sparse(
            g.make("sparse_convert", g.stream, self, conversion(to, 0, index, *sides)), self
        )


def stored(a: Any, to: int | None = None) -> Sparse:
    """From triplets in any order, in that format or in any."""
    a = sparse.coo_array(a)
    order, index = rng.permutation(a.nnz), np.dtype(rng.choice(["i4", "i8"]))
    lists = a.row[order].astype(index), a.col[order].astype(index), a.data[order]
    described = layout(COO, g.CODES[a.dtype], g.CODES[index], *a.shape, a.nnz)
    handle = g.make("sparse_from_host", g.stream, described, *(x.ctypes.data for x in lists))
    return Sparse(handle, a).converted(int(rng.integers(4)) if to is None else to)


def whole_numbers(extents: Any, dtype: Any) -> g.Host:
    """Sums of these are exact, in any order."""
    view = g.random_view(rng, extents, dtype)
    view[...] = np.round(4 * view)
    return view


def random_triplets(extents: Any, dtype: Any) -> Any:
    """With repeats, and with some rows much longer than others."""
    count = int(rng.integers(1 + min(np.prod(extents), 30 * max(extents))))
    rows = (extents[0] * rng.random(count) ** rng.choice([1, 8])).astype(int)
    places = rows, rng.integers(extents[1], size=count)
    return sparse.coo_array((whole_numbers([count], dtype).copy(), places), shape=extents)


def check_arrays(a: Any) -> None:
    for to, theirs in (CSR, a.tocsr()), (CSC, a.tocsc()):
        theirs.sum_duplicates()
        expected = theirs.indptr.astype("i8"), theirs.indices.astype("i8"), theirs.data
        got = [np.empty_like(x) for x in expected]
        ours = stored(a, int(rng.integers(3))).converted(to)
        g.call(
            "sparse_to_host", g.stream, ours, g.CODES[got[0].dtype], *(x.ctypes.data for x in got)
        )
        for x, y in zip(got, expected, strict=True):
            same(x, y)


def check_structure(a: Any, b: Any) -> None:
    ours, dense = stored(a), a.toarray()
    x, y = whole_numbers([a.shape[1]], a.dtype), g.upload(whole_numbers([a.shape[0]], a.dtype))
    g.call("spmv", g.stream, ours, g.upload(x), y)
    same(y.download(), dense @ x)

    offset = int(rng.integers(-a.shape[0] - 1, a.shape[1] + 2))
    diagonal = g.upload(whole_numbers(dense.diagonal(offset).shape, a.dtype))
    g.call("sparse_diagonal", g.stream, ours, offset, diagonal)
    same(diagonal.download(), dense.diagonal(offset))

    total = Sparse(
        g.make("sparse_add", g.stream, ours, stored(b), factors(g.arg(2), g.arg(-0.5))), a
    )
    same(total.dense(), (2 * a - 0.5 * b).toarray())

    places = [g.upload(x.astype(rng.choice(["i2", "u4", "i4", "i8"]))) for x in (b.row, b.col)]
    values = whole_numbers([b.nnz], b.dtype)
    expected = sparse.coo_array((values, (b.row, b.col)), shape=b.shape).toarray()
    g.call("sparse_assemble", g.stream, *places, g.upload(values), None, total)
    same(total.dense(), expected)
    plan = g.make("assembly_plan", g.stream, *places, total)
    g.call("assembly_run", g.stream, plan, g.upload(values), assembly(True))
    g.value(None, "plan_destroy", plan)
    same(total.dense(), 2 * expected)


def solve(a: Any, tolerance: float, to: int | None = None, **options: Any) -> tuple[int, g.Host]:
    """Gives the iterations, and b."""
    b = g.random_view(rng, [a.shape[0]], a.dtype)
    x, report = g.upload(g.random_view(rng, b.shape, a.dtype)), Report()
    chosen = iteration(tolerance=tolerance, **options)
    g.call("iterative_solve", g.stream, stored(a, to), g.upload(b), chosen, x, c.byref(report))
    residual = np.linalg.norm(b - a @ x.download().astype("c16")) / np.linalg.norm(b)
    assert residual <= 1.1 * tolerance, (residual, options)
    return report.iterations, b


def check_solvers(order: int, dtype: Any) -> None:
    tolerance = 1e-4 if np.finfo(dtype).bits == 32 else 1e-10
    rest = sparse.csr_array(random_triplets([order, order], dtype))
    weights = abs(rest).sum(axis=0) + abs(rest).sum(axis=1)
    a = (rest + sparse.diags_array(weights + 1.0)).astype(dtype)
    hermitian = a + a.conj().T
    for preconditioner in JACOBI, ILU0, ILUT:
        solve(
            a, tolerance, method=int(rng.choice([BICGSTAB, GMRES])), preconditioner=preconditioner
        )
    solve(hermitian, tolerance, method=CG, preconditioner=int(rng.choice([JACOBI, ILU0, IC0])))

    # With its rows shuffled it has no diagonal to speak of.
    solve(a[rng.permutation(order)], tolerance, method=GMRES, preconditioner=ILUT)

    # With no preconditioner the iterations are SciPy's own, but for rounding.
    a = (sparse.diags_array(1 / a.diagonal()) @ a).astype(dtype)
    count, b = solve(a, tolerance, method=GMRES, preconditioner=NONE, restart=5)
    theirs: list[float] = []
    gmres(a, b, rtol=tolerance, restart=5, callback=theirs.append, callback_type="pr_norm")
    assert abs(count - len(theirs)) <= 1, (count, len(theirs))


def check_minimum_norm(m: int, n: int, dtype: Any) -> None:
    rank, batch = int(rng.integers(min(m, n) + 1)), list(rng.integers(1, 3, rng.integers(3)))
    a, b = g.random_view(rng, [*batch, m, n], dtype), g.random_view(rng, [m, 3], dtype)
    left, right = (np.linalg.qr(g.random_view(rng, [*batch, k, rank], dtype))[0] for k in (m, n))
    a[...] = left * rng.uniform(1, 10, rank) @ right.swapaxes(-1, -2)
    x, ranks = g.upload(g.random_view(rng, [*batch, n, 3], dtype)), g.empty(batch, "i4")
    g.call("minimum_norm_solve", g.stream, g.upload(a), g.upload(b), None, x, ranks)
    same(ranks.download(), np.full(batch, rank))
    expected = np.linalg.pinv(a.astype("c16"), 1e-4) @ b
    np.testing.assert_allclose(x.download(), expected, atol=400 * np.finfo(dtype).eps)


for _ in range(200):
    kind = np.dtype(rng.choice(["f4", "f8", "c8", "c16"]))
    shape = tuple(int(rng.integers(1, rng.choice([8, 80, 800]))) for _ in range(2))
    first = random_triplets(shape, kind)
    check_arrays(first)
    check_structure(first, random_triplets(shape, kind))
    check_solvers(shape[0], kind)
    check_minimum_norm(int(rng.integers(3, 60)), int(rng.integers(1, 40)), kind)
print("200 passed, 0 failed")
