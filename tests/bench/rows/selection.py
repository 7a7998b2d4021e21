"""Selection, in f32. On cpu the peer is NumPy, so both sides have one thread."""

from collections.abc import Iterator
from typing import Any

from spec import Call, Goal, Race, Row, Setup, ours, python

COUNT = 3_000_000


def uniform(*extents: int) -> Any:
    import numpy as np

    return np.random.default_rng(0).uniform(-1, 1, extents).astype(np.float32)


def numpy_partition(keys: Any, rank: int) -> Call:
    """Into memory that it already has. It neither orders the top nor gives positions."""
    result = keys.copy()

    def call() -> None:
        result[...] = keys
        result.partition(rank)

    return call


def numpy_topk(rows: int, length: int, k: int) -> Call:
    return numpy_partition(uniform(rows, length), length - k)


def numpy_quantile(count: int) -> Call:
    return numpy_partition(uniform(count), int(0.3 * count))


def numpy_masked_select(count: int) -> Call:
    """Several times as fast as indexing by the mask."""
    x = uniform(count)
    mask = x > 0
    return lambda: x.compress(mask)


def numpy_histogram(count: int) -> Call:
    import numpy as np

    x = uniform(count)
    return lambda: np.histogram(x, 256, (-1, 1))


def torch_topk(rows: int, length: int, k: int) -> tuple[Call, Call]:
    import torch

    keys = torch.rand(rows, length, device="cuda") * 2 - 1
    return lambda: torch.topk(keys, k), torch.cuda.synchronize


# What PyTorch is asked for on a GPU, by the name of our case.
ON_GPU = ["quantile", "masked_select", "nonzero", "histogram", "bincount", "searchsorted", "unique"]


def torch_on_gpu(which: int, count: int) -> tuple[Call, Call]:
    import torch

    x = torch.rand(count, device="cuda") * 2 - 1
    mask, integers, ordered = x > 0, ((x + 1) * 128).long(), x.sort().values
    calls: dict[str, Call] = {
        "quantile": lambda: torch.quantile(x, 0.3),
        "masked_select": lambda: torch.masked_select(x, mask),
        "nonzero": lambda: torch.nonzero(mask),
        "histogram": lambda: torch.histc(x, 256, -1, 1),
        "bincount": lambda: torch.bincount(integers),
        "searchsorted": lambda: torch.searchsorted(ordered, x),
        "unique": lambda: torch.unique(x),
    }
    return calls[ON_GPU[which]], torch.cuda.synchronize


def cpu_race(name: str, work: str, case: str, target: float, peer: Setup, *numbers: int) -> Race:
    entrant = ours("cpu", case, *numbers, GPUMAT_THREADS="1")
    goal = Goal(target, [python("NumPy", peer, *numbers)])
    return Race(f"cpu/{name}", f"{work}, one thread", entrant, [goal])


def gpu_races() -> Iterator[Race]:
    shapes = {"": (1, COUNT, 100), "-logits": (1, 151936, 40), "-rows": (65536, 64, 8)}
    for name, numbers in shapes.items():
        goal = Goal(1.0, [python("PyTorch", torch_topk, *numbers)])
        work = "top {2} of {0}x{1}".format(*numbers)
        yield Race(f"gpu/topk{name}", work, ours("cuda", "topk", *numbers), [goal])
    for which, case in enumerate(ON_GPU):
        goal = Goal(1.0, [python("PyTorch", torch_on_gpu, which, COUNT)])
        name = case.replace("_", "-")
        yield Race(f"gpu/{name}", f"{name} of 3 M", ours("cuda", case, COUNT), [goal])


ROWS: list[Row] = [
    cpu_race("topk", "top 100 of 3 M", "topk", 1.5, numpy_topk, 1, COUNT, 100),
    cpu_race("topk-logits", "top 40 of 151,936", "topk", 1.5, numpy_topk, 1, 151936, 40),
    cpu_race("quantile", "a quantile of 3 M", "quantile", 1.5, numpy_quantile, COUNT),
    cpu_race("mask", "half of 3 M, by a mask", "masked_select", 1.5, numpy_masked_select, COUNT),
    cpu_race("histogram", "3 M into 256 bins", "histogram", 5, numpy_histogram, COUNT),
    *gpu_races(),
]
