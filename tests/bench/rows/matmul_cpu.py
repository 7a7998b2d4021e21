"""Our own cpu kernels against OpenBLAS, BLIS and MKL, which are called from C."""

import itertools
import math
from pathlib import Path

from libraries import LIBRARIES, vendor
from spec import Call, Contestant, Goal, Mean, Race, Row, c, ours, python

LAYERS = [(768, 3072), (3072, 768)]
ROW_COUNTS = [1, 4, 16, 64, 128]
PEAK_MULTIPLY_ADDS = 1 << 30


def layer_count(layer_bytes: int) -> int:
    """Enough to fill the last-level cache four times."""
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    kib = max((int(path.read_text().strip().rstrip("K")) for path in sizes), default=32 << 10)
    return math.ceil(4 * 1024 * kib / layer_bytes)


def square(bits: int, side: int) -> Race:
    peers = [vendor(name, "", "blas_square", bits, side) for name in LIBRARIES]
    if side <= 256:  # the others see for themselves when threads would not pay
        peers.append(
            vendor("BLIS", ", one thread", "blas_square", bits, side, BLIS_NUM_THREADS="1")
        )
        goals = [Goal(None if side < 16 else 0.8 if side < 32 else 1.0, peers)]
    else:
        share = side**3 * bits / 32 / PEAK_MULTIPLY_ADDS
        peak = c("FMA peak", "openmp", "fma_peak", PEAK_MULTIPLY_ADDS, scale=share)
        goals = [Goal(1.0, peers), Goal(0.85, [peak])]
    entrant = ours("cpu", "planned_square", bits, side)
    return Race(f"cpu/matmul/f{bits}-{side}", f"square {side} f{bits}", entrant, goals)


def layers(m: int, k: int, n: int, bits: int = 32, packs: int = 1, fuses: int = 0) -> Contestant:
    return ours("cpu", "layers", m, k, n, layer_count(k * n * bits // 8), bits, packs, fuses)


def packed(m: int, k: int, n: int) -> Race:
    numbers = (m, k, n, layer_count(4 * k * n))
    peers = [vendor(name, "", "blas_layers", *numbers, 0) for name in LIBRARIES]
    peers += [vendor(name, ", transposed", "blas_layers", *numbers, 1) for name in LIBRARIES]
    peers.append(vendor("MKL", ", packed", "mkl_packed_layers", *numbers))
    name, work = f"cpu/matmul/packed-{m}x{k}", f"{m} x packed {k}x{n}"
    return Race(name, work, layers(m, k, n), [Goal(1.0 if m >= 64 else 0.95, peers)])


def torch_layers(m: int, k: int, n: int, count: int) -> Call:
    import torch
    from torch.nn.functional import gelu, linear

    torch.set_grad_enabled(False)
    x, bias, first = (torch.rand(shape) * 2 - 1 for shape in ((m, k), (n,), (n, k)))
    weights = itertools.cycle([first.clone() for _ in range(count)])
    return lambda: gelu(linear(x, next(weights), bias))


def fused(m: int, k: int, n: int) -> Race:
    peer = python("PyTorch", torch_layers, m, k, n, layer_count(4 * k * n))
    name, work = f"cpu/matmul/gelu-{m}x{k}", f"{m} x packed {k}x{n}, bias, GELU"
    return Race(name, work, layers(m, k, n, fuses=1), [Goal(None, [peer])])


def one_row(k: int, n: int) -> list[Row]:
    peers = [
        vendor(name, "", "blas_layers", 1, k, n, layer_count(4 * k * n), 0) for name in LIBRARIES
    ]
    wide = layers(1, k, n)
    return [
        Race(
            "cpu/matmul/row", f"1 x unpacked {k}x{n}", layers(1, k, n, packs=0), [Goal(None, peers)]
        ),
        Race(
            "cpu/matmul/row-f16",
            f"1 x packed f16 {k}x{n}",
            layers(1, k, n, bits=16),
            [
                Goal(
                    None,
                    [Contestant("gpumat, f32", "ours", wide.case, wide.numbers, wide.environment)],
                )
            ],
        ),
    ]


ROWS: list[Row] = [
    *(square(bits, side) for bits in (32, 64) for side in (1024, 2048, 4096)),
    square(32, 1),  # the cost of a call
    Mean(
        "cpu/matmul/small",
        "squares 16 to 256",
        1.2,
        [square(bits, side) for bits in (32, 64) for side in (16, 32, 64, 128, 256)],
    ),
    Mean(
        "cpu/matmul/packed",
        "packed weights, from memory",
        1.3,
        [packed(m, k, n) for k, n in LAYERS for m in ROW_COUNTS],
    ),
    Mean(
        "cpu/matmul/gelu",
        "the same with bias and GELU",
        1.5,
        [fused(m, k, n) for k, n in LAYERS for m in ROW_COUNTS],
    ),
    *one_row(*LAYERS[0]),
]
