"""Addition, a plain product, and what a call and the command cost."""

import os
import struct
import subprocess
import tempfile
from pathlib import Path

from spec import Call, Figure, Goal, Race, Row, c, ours, python

STORES = ("plain", "streaming")


def torch_add(rows: int, columns: int) -> Call:
    import torch

    a, b, total = (torch.rand(rows, columns) for _ in range(3))
    add = torch.add
    return lambda: add(a, b, out=total)


def numpy_product(side: int) -> Call:
    import numpy as np

    a, b, product = np.random.default_rng(0).random((3, side, side), np.float32)
    return lambda: np.matmul(a, b, out=product)


def command_memory(build: Path) -> tuple[str, bool]:
    count = 64 << 20
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({count},)}}".ljust(117) + "\n"
    with tempfile.TemporaryDirectory() as folder:
        a, b, total = (Path(folder, name) for name in ("a.npy", "b.npy", "sum.npy"))
        for path in (a, b):
            with path.open("wb") as file:
                file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode())
                file.truncate(file.tell() + 4 * count)
        command: list[str | Path] = [build / "bin" / "gpumat", "add", a, b, "-o", total]
        process = subprocess.Popen([*command, "--backend", "cpu"])
        _, status, usage = os.wait4(process.pid, 0)
    ratio = usage.ru_maxrss * 1024 / (3 * 4 * count)
    return f"{ratio:.2f}x the three arrays", status == 0 and ratio < 1.2


ROWS: list[Row] = [
    Race(
        "cpu/add",
        "add 4096x4096 f32",
        ours("cpu", "add", 4096, 4096),
        [
            Goal(1, [python("PyTorch", torch_add, 4096, 4096)]),
            Goal(0.95, [c(f"a {how} loop", "openmp", f"{how}_add", 4096 * 4096) for how in STORES]),
        ],
    ),
    Race(
        "cpu/add-small",
        "add 2x3, per call",
        ours("cpu", "add", 2, 3),
        [Goal(5, [python("PyTorch", torch_add, 2, 3)])],
    ),
    Race(
        "cpu/product",
        "one-shot matmul 2048 f32",
        ours("cpu", "square_product", 2048),
        [Goal(0.9, [python("OpenBLAS", numpy_product, 2048)])],
    ),
    Figure("cpu/add-memory", "`gpumat add`, two 256 MB files: peak", "under 1.2x", command_memory),
    Race(
        "gpu/add",
        "add 8192x8192 f32",
        ours("cuda", "add", 8192, 8192),
        [Goal(0.9, [c("device copy", "cuda", "device_copy", 4 * 8192 * 8192, scale=1.5)])],
    ),
]
