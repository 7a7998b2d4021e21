"""Dense solvers in f64. Every contestant leaves its input as it was."""

from libraries import vendor
from spec import Call, Goal, Race, Row, c, ours, python

SIDE = 2048
TITLES = {"lu": "LU", "cholesky": "Cholesky", "qr": "QR"}
ELIMINATIONS = ("lu", "cholesky")
ORDERS = ("column", "row")


def numpy_solve(count: int, side: int) -> Call:
    import numpy as np

    generator = np.random.default_rng(1)
    a = generator.uniform(-1, 1, (count, side, side))
    b = generator.uniform(-1, 1, (count, side, 1))
    return lambda: np.linalg.solve(a, b)


def on_cpu(task: str, order: str, target: float) -> Race:
    numbers = (SIDE, ORDERS.index(order))
    return Race(
        f"cpu/linalg/{task}-{order}",
        f"{TITLES[task]} {SIDE}, {order}-major",
        ours("cpu", task, *numbers),
        [Goal(target, [vendor(name, "", task, *numbers) for name in ("OpenBLAS", "MKL")])],
    )


def on_gpu(task: str, side: int) -> Race:
    return Race(
        f"gpu/linalg/{task}-{side}",
        f"{TITLES[task]} {side}, column-major",
        ours("cuda", task, side, 0),
        [Goal(0.95, [c("cuSOLVER", "cuda", task, side)])],
    )


ROWS: list[Row] = [
    *(on_cpu(task, order, 1.0) for task in ELIMINATIONS for order in ORDERS),
    on_cpu("qr", "column", 0.9),
    Race(
        "cpu/linalg/small-systems",
        "10,000 systems of 16x16",
        ours("cpu", "small_systems", 10_000, 16),
        [Goal(2, [python("NumPy", numpy_solve, 10_000, 16)])],
    ),
    *(on_gpu(task, side) for task in ELIMINATIONS for side in (2048, 8192)),
]
