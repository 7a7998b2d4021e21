"""What the cases of the sweep are written in.

Each file of cases/ is a family. Its `cases()` yields a name and a function that sets up a Trial,
which runs only if the case is chosen. A case should take from 0.1 to 10 ms, since a call through
ctypes costs a few microseconds.
"""

import ctypes as c
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any

import gpumat as g
import numpy as np

Host = g.Host
Extents = tuple[int, ...]
Peers = Mapping[str, Callable[[], Any]]

SIDE = 1024
COUNT = SIDE * SIDE
DTYPES = {"bool": "?", "c64": "c8", "c128": "c16"}
DTYPES |= {f"{kind}{8 * size}": f"{kind}{size}" for kind in "iuf" for size in (1, 2, 4, 8)}
TOLERANCES = {2: 2e-2, 4: 1e-3, 8: 1e-9}  # by the bytes of a real; the peers' sums are rough


@dataclass(frozen=True)
class Trial:
    """`check` runs gpumat, and raises if the result is wrong. The first peer is NumPy or SciPy."""

    ours: Callable[[], object]
    peers: Peers
    check: Callable[[], None]


Case = tuple[str, Callable[[], Trial]]


def case(set_up: Callable[..., Trial], *arguments: Any) -> Case:
    """Is named after the arguments: ("sum", "f32", (3, 4)) gives sum/f32/3x4."""
    words = ("x".join(map(str, a)) if isinstance(a, tuple) else str(a) for a in arguments)
    return "/".join(word for word in words if word), partial(set_up, *arguments)


# ---- Data ----


def zeros(extents: Sequence[int], dtype: Any) -> Host:
    """Aligned to a cache line, as gpumat's and PyTorch's own arrays are."""
    size = math.prod(extents) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    aligned: Host = memory[-memory.ctypes.data % 64 :][:size].view(dtype)
    return aligned.reshape(extents)


@lru_cache(maxsize=16)
def elements(dtype: str, count: int, seed: int) -> Host:
    rng, made = np.random.default_rng(seed), zeros([count], DTYPES[dtype])
    if made.dtype.kind in "fc":
        reals = made.view(made.real.dtype)
        reals[:] = rng.uniform(-1, 1, reals.size)
    else:
        made.view(np.uint8)[:] = rng.integers(
            0, 2 if dtype == "bool" else 256, made.nbytes, np.uint8
        )
    return made


def data(dtype: str, extents: Extents, layout: str = "", seed: int = 0) -> Host:
    """Floats from -1 to 1, or integers of the whole range. Cases share these: do not write."""
    if layout == "transposed":
        return data(dtype, extents[::-1], "", seed).T
    if layout == "strided":
        return data(dtype, (*extents[:-1], 2 * extents[-1]), "", seed)[..., ::2]
    if layout == "padded":
        return data(dtype, (*extents[:-1], extents[-1] + 3), "", seed)[..., 1:-2]
    if layout == "reversed":
        return data(dtype, extents, "", seed)[..., ::-1]
    if layout == "row":
        return data(dtype, extents[-1:], "", seed)
    if layout == "column":
        return data(dtype, (*extents[:-1], 1), "", seed)
    assert not layout, layout
    return elements(dtype, math.prod(extents), seed).reshape(extents)


def like(result: Any) -> Host:
    """A row-major output for such a result."""
    return zeros(np.shape(result), np.asarray(result).dtype)


# ---- Contestants ----


def numpy_and_torch(call: Callable[..., Any], *arrays: Host) -> dict[str, Callable[[], Any]]:
    """Peers from one function of a library and its arrays, since PyTorch has NumPy's names."""
    return {"NumPy": partial(call, np, *arrays), "PyTorch": with_torch(call, *arrays)}


def with_torch(call: Callable[..., Any], *arrays: Host) -> Callable[[], Any]:
    @cache
    def bound() -> Callable[[], Any]:
        import torch

        return partial(call, torch, *map(torch.from_numpy, arrays))

    return lambda: bound()()


def wrap(host: Host) -> g.Array:
    """The same memory, so that no contestant finds the cache warmer than another does."""
    begin, end = np.lib.array_utils.byte_bounds(host)
    strides = (c.c_int64 * 8)(*(stride // host.itemsize for stride in host.strides))
    options = g.WrapOptions(c.sizeof(g.WrapOptions), host.ctypes.data - begin, strides)
    layout = g.CODES[host.dtype], g.shape(host.shape)
    return g.Array(g.make("array_wrap", g.runtime, *layout, begin, end - begin, c.byref(options)))


def bind(name: str, arguments: Sequence[Any]) -> tuple[Callable[[], None], list[g.Array]]:
    """Prepares gpumat_NAME(stream, arguments...), and gives the arrays that it wrapped. A tuple
    stands for a gpumat_args, an int for an int64_t and a float for a double."""
    arrays: list[g.Array] = []

    def wrapped(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            arrays.append(item := wrap(item))
        return item

    def converted(item: Any) -> Any:
        if isinstance(item, tuple):
            return g.args(*map(wrapped, item))
        if isinstance(item, int | float):
            return c.c_int64(item) if isinstance(item, int) else c.c_double(item)
        return item.encode() if isinstance(item, str) else wrapped(item)

    given = [g.stream, *map(converted, arguments)]
    function, sync = g.library[f"gpumat_{name}"], g.library.gpumat_stream_sync

    def call(_kept: object = (arguments, arrays)) -> None:
        if function(*given) or sync(g.stream):
            raise g.Refused(g.value(c.POINTER(g.Error), "last_error").contents.message.decode())

    return call, arrays


def expect(result: Host, wanted: Any) -> None:
    wanted = np.asarray(wanted).reshape(result.shape)
    if np.array_equal(result, wanted):
        return
    assert result.dtype.kind in "fc", f"{np.count_nonzero(result != wanted)} elements differ"
    tolerance = TOLERANCES[result.real.itemsize]
    scale = float(np.abs(wanted.ravel()[:4096]).mean(dtype="f8"))
    np.testing.assert_allclose(result, wanted, tolerance, tolerance * scale)


def trial(
    name: str, arguments: Sequence[Any], peers: Peers, verify: Callable[[Host], None] | None = None
) -> Trial:
    """Of gpumat_NAME, whose last array is the output. Unless `verify` judges that, it is to match
    what the first peer returns."""
    ours, arrays = bind(name, arguments)

    def check() -> None:
        ours()
        if verify:
            verify(arrays[-1].download())
        else:
            expect(arrays[-1].download(), next(iter(peers.values()))())

    return Trial(ours, peers, check)
