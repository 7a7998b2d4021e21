"""A fused expression, against libraries that make a pass for each operation or for each block."""

import os
from dataclasses import replace
from typing import Any

from spec import Call, Goal, Race, Row, c, ours, python


def numpy_fused(rows: int, columns: int) -> Call:
    import numpy as np

    a, b, bias, out = np.random.default_rng(0).random((4, rows, columns), np.float32) * 2 - 1
    return lambda: fused(np, a, b, bias, out)


def numexpr_fused(rows: int, columns: int) -> Call:
    import numexpr
    import numpy as np

    numexpr.set_num_threads(len(os.sched_getaffinity(0)))
    a, b, bias, out = np.random.default_rng(0).random((4, rows, columns), np.float32) * 2 - 1
    arrays = {"a": a, "b": b, "c": bias}
    return lambda: numexpr.evaluate("tanh(a * b + c) * a", arrays, out=out)


def fused(library: Any, a: Any, b: Any, bias: Any, out: Any) -> None:
    if hasattr(library, "addcmul"):
        library.addcmul(bias, a, b, out=out)
    else:
        library.add(library.multiply(a, b, out=out), bias, out=out)
    library.multiply(library.tanh(out, out=out), a, out=out)


def torch_fused_on(device: str, rows: int, columns: int) -> Call:
    import torch

    a, b, bias, out = (torch.rand(rows, columns, device=device) * 2 - 1 for _ in range(4))
    return lambda: fused(torch, a, b, bias, out)


def torch_fused(rows: int, columns: int) -> Call:
    return torch_fused_on("cpu", rows, columns)


def torch_compiled(rows: int, columns: int) -> Call:
    import torch

    a, b, bias, out = (torch.rand(rows, columns) * 2 - 1 for _ in range(4))
    compiled = torch.compile(lambda: out.copy_(torch.tanh(a * b + bias) * a))
    compiled()
    return lambda: compiled()


def torch_fused_gpu(rows: int, columns: int) -> tuple[Call, Call]:
    import torch

    return torch_fused_on("cuda", rows, columns), torch.cuda.synchronize


def cpu_peers(rows: int, columns: int) -> Goal:
    setups = {"NumPy": numpy_fused, "numexpr": numexpr_fused, "PyTorch": torch_fused}
    return Goal(None, [python(label, setup, rows, columns) for label, setup in setups.items()])


def ten_times(name: str, backend: str) -> Race:
    tenth = replace(ours(backend, "map_fused", 4096, 4096), label="a tenth, ten times", scale=10)
    entrant = ours(backend, "map_fused", 40960, 4096)
    return Race(name, "`tanh(a*b+c)*a` 40960x4096 f32", entrant, [Goal(0.9, [tenth])])


ROWS: list[Row] = [
    Race(
        "cpu/map",
        "`tanh(a*b+c)*a` 4096x4096 f32",
        ours("cpu", "map_fused", 4096, 4096),
        [
            Goal(1, [python("torch.compile", torch_compiled, 4096, 4096)]),
            Goal(0.85, [c("moving as many bytes", "openmp", "streaming_sum_of_three", 4096**2)]),
            cpu_peers(4096, 4096),
        ],
    ),
    Race(
        "cpu/map-small",
        "`tanh(a*b+c)*a` 2x3, per call",
        ours("cpu", "map_fused", 2, 3),
        [cpu_peers(2, 3)],
    ),
    ten_times("cpu/map-scaling", "cpu"),
    Race(
        "gpu/map",
        "`2*x+y` 8192x8192 f32",
        ours("cuda", "map_saxpy", 8192, 8192),
        [Goal(0.85, [c("device copy", "cuda", "device_copy", 4 * 8192 * 8192, scale=1.5)])],
    ),
    Race(
        "gpu/map-fused",
        "`tanh(a*b+c)*a` 8192x8192 f32",
        ours("cuda", "map_fused", 8192, 8192),
        [
            Goal(2, [python("eager PyTorch", torch_fused_gpu, 8192, 8192)]),
            Goal(0.85, [c("device copy", "cuda", "device_copy", 4 * 8192 * 8192, scale=2)]),
        ],
    ),
    ten_times("gpu/map-scaling", "cuda"),
]
