"""Sparse products and solves, against SciPy and against cuSPARSE called directly."""

from typing import Any

from libraries import vendor
from spec import Call, Goal, Race, Row, c, ours, python

KINDS = {"laplacian": 0, "power-law": 1}
CONVECTION = 2
SIDE = 1000
ITERATIONS = 20


def hashed(numbers: Any) -> Any:
    import numpy as np

    bits = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) * 2.0**-53


def matrix(kind: int, side: int) -> Any:
    """The same as bench_sparse_matrix in harness/sparse.c."""
    import numpy as np
    from scipy import sparse

    order = side * side
    if kind != KINDS["power-law"]:
        wind = 3.0 if kind == CONVECTION else 0.0
        line = sparse.diags_array([-1 - wind, 2, -1 + wind], offsets=[-1, 0, 1], shape=(side, side))
        a = sparse.csr_array(sparse.kronsum(line, line))
        values, columns, offsets = a.data, a.indices, a.indptr
    else:
        lengths = np.minimum(3 * (1 - hashed(np.arange(order))) ** -0.75, order / 10).astype(int)
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        entries = np.arange(offsets[-1])
        stretches = np.repeat(order // lengths, lengths)
        values = hashed(order + entries)
        starts = (entries - np.repeat(offsets[:-1], lengths)) * stretches
        columns = starts + (values * stretches).astype(int)
    return sparse.csr_array(
        (values, columns.astype(np.int32), offsets.astype(np.int32)), shape=(order, order)
    )


def dense(side: int, n: int) -> Any:
    import numpy as np

    return np.random.default_rng(0).uniform(-1, 1, (side * side, n) if n > 1 else side * side)


def scipy_product(kind: int, side: int, n: int) -> Call:
    a, b = matrix(kind, side), dense(side, n)
    return lambda: a @ b


def scipy_triangle(kind: int, side: int) -> Call:
    from scipy import sparse
    from scipy.sparse.linalg import spsolve_triangular

    lower, b = sparse.tril(matrix(kind, side), format="csr"), dense(side, 1)
    return lambda: spsolve_triangular(lower, b)


def scipy_cg(kind: int, side: int, iterations: int) -> Call:
    from scipy import sparse
    from scipy.sparse.linalg import cg

    a, b = matrix(kind, side), dense(side, 1)
    jacobi = sparse.diags_array(1 / a.diagonal())
    return lambda: cg(a, b, rtol=1e-8, maxiter=iterations, M=jacobi)


def scipy_gmres(kind: int, side: int) -> Call:
    from scipy.sparse.linalg import LinearOperator, gmres, spilu

    a, b = matrix(kind, side).tocsc(), dense(side, 1)

    def solve() -> None:
        inverse = LinearOperator(a.shape, spilu(a).solve, dtype=a.dtype)
        if gmres(a, b, rtol=1e-8, restart=30, maxiter=20, M=inverse)[1] != 0:
            raise RuntimeError("GMRES did not converge")

    return solve


def product(device: str, kind: str, n: int, target: float | None) -> Race:
    numbers = (KINDS[kind], SIDE, n)
    on_cpu = device == "cpu"
    peer = (
        python("SciPy", scipy_product, *numbers)
        if on_cpu
        else c("cuSPARSE", "cuda", "sparse_product", *numbers)
    )
    goals = [Goal(target, [peer])]
    if on_cpu and n == 1:
        goals.append(Goal(None, [vendor("MKL", "", "mkl_spmv", *numbers)]))
    return Race(
        f"{device}/sparse/{'spmv' if n == 1 else 'spmm'}-{kind}",
        f"{kind} matrix of 1 M rows, f64, times " + ("a vector" if n == 1 else f"{n} columns"),
        ours("cpu" if on_cpu else "cuda", "sparse_product", *numbers),
        goals,
    )


ROWS: list[Row] = [
    *(product("cpu", kind, 1, 1.7) for kind in KINDS),
    product("cpu", "laplacian", 16, None),
    Race(
        "cpu/sparse/spsv",
        "lower triangle of a laplacian matrix of 1 M rows, f64",
        ours("cpu", "sparse_triangle", 0, SIDE),
        [Goal(None, [python("SciPy", scipy_triangle, 0, SIDE)])],
    ),
    Race(
        "cpu/sparse/cg",
        f"{ITERATIONS} iterations of CG with Jacobi, laplacian matrix of 1 M rows, f64",
        ours("cpu", "conjugate_gradients", 0, SIDE, ITERATIONS),
        [Goal(None, [python("SciPy", scipy_cg, 0, SIDE, ITERATIONS)])],
    ),
    Race(
        "cpu/sparse/convection",
        "GMRES with ILUT and its set-up, convection and diffusion, 66,049 unknowns",
        ours("cpu", "gmres_with_ilut", CONVECTION, 257),
        [Goal(1.5, [python("SciPy", scipy_gmres, CONVECTION, 257)])],
    ),
    *(product("gpu", kind, n, 0.95) for kind in KINDS for n in (1, 16)),
]
