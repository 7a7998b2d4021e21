"""Padding and rolling against NumPy, filters against SciPy, and layers against PyTorch."""

import ctypes as c
import sys
from typing import Any

import gpumat as g
import numpy as np
import torch
from conv_options import EDGES, SIZES, Conv, Filter, Pad, Pool, options
from scipy import ndimage, signal
from torch.nn import functional

DRAWS = int(sys.argv[2]) if len(sys.argv) > 2 else 300
rng = np.random.default_rng(1)


def draw(low: int, high: int, count: int) -> list[int]:
    return [int(n) for n in rng.integers(low, high + 1, count)]


def pick(*choices: Any) -> Any:
    return choices[rng.integers(len(choices))]


def compare(name: str, arguments: list[Any], wanted: g.Host, dtype: Any, slack: float = 1) -> None:
    """Calls gpumat_NAME with an output of any layout."""
    output = g.upload(g.random_view(rng, wanted.shape, dtype))
    given = [g.upload(a) if isinstance(a, np.ndarray) else a for a in arguments]
    g.call(name, g.stream, *given, output)
    tolerance = slack * np.finfo(dtype).eps * np.abs(wanted).max(initial=1)
    np.testing.assert_allclose(output.download(), wanted, rtol=0, atol=tolerance, err_msg=name)


def check_padding() -> None:
    x = g.random_view(rng, draw(1, 6, pick(1, 2, 3, 4)), "f4")
    before, after, edge = draw(0, 9, x.ndim), draw(0, 9, x.ndim), pick(*range(5))
    mode: Any = ("constant", "edge", "symmetric", "reflect", "wrap")[edge]
    wanted = np.pad(x, list(zip(before, after, strict=True)), mode)
    compare("pad", [x, options(Pad, edge=edge, before=before, after=after)], wanted, "f4", 0)
    axis, shift = pick(*range(x.ndim)), pick(*range(-20, 20))
    compare("roll", [x, (c.c_int64 * 2)(axis, shift), 1], np.roll(x, shift, axis), "f4", 0)
    compare("fftshift", [x, None, 0], np.fft.fftshift(x), "f4", 0)
    compare("ifftshift", [x, None, 0], np.fft.ifftshift(x), "f4", 0)


def check_filter() -> None:
    rank, dtype = pick(1, 2, 3), pick("f4", "f4", "f8", "c8")
    taps = draw(1, (60, 9, 4)[rank - 1], rank)
    x = g.random_view(
        rng, draw(1, 3, pick(0, 1, 2)) + draw(2, (3000, 90, 12)[rank - 1], rank), dtype
    )
    k = g.random_view(rng, taps, dtype)
    wide, batch = x.astype(np.result_type(dtype, "f8")), x.ndim - rank
    name, edge, method = pick("convolve", "correlate"), pick(*range(5)), pick(0, 1, 1, 2)
    whole = k.astype(wide.dtype).reshape([1] * batch + taps)

    # SciPy's own "reflect" goes wrong where a filter is several times as long as the input.
    if all(t <= 2 * n for t, n in zip(taps, x.shape[batch:], strict=True)):
        origin = [pick(*range(-(t // 2), (t + 1) // 2)) for t in taps]
        wanted = getattr(ndimage, name)(wide, whole, None, EDGES[edge], 0.5, [0] * batch + origin)
        given = options(Filter, edge=edge, method=method, constant=0.5, origin=origin)
        compare(name, [x, k, given], wanted, dtype, 30)

    fits = all(t <= n for t, n in zip(taps, x.shape[batch:], strict=True))
    size = pick(1, 2) if fits else 2
    wanted = getattr(signal, name)(wide, whole, SIZES[size], "direct")
    compare(name, [x, k, options(Filter, size=size, method=method)], wanted, dtype, 30)

    sigmas = [pick(0, 0.4, 1, 2.3, 6) for _ in taps]
    wanted = ndimage.gaussian_filter(wide, [0] * batch + sigmas, mode=EDGES[edge])
    compare("gaussian", [x, (c.c_double * rank)(*sigmas), rank, edge, None], wanted, dtype, 30)


def tensor(host: g.Host) -> torch.Tensor:
    return torch.from_numpy(host.astype("f8"))


def check_layer() -> None:
    rank, dtype, last = pick(1, 2, 2, 3), pick("f4", "f4", "f8", "f2"), pick(False, True)
    taps, stride, dilation, padding = (draw(*r, rank) for r in ((1, 4), (1, 3), (1, 2), (0, 3)))
    extents = draw(7, (90, 20, 9)[rank - 1], rank)
    groups = pick(1, 1, 2, 17)
    inputs, outputs = draw(1, 80 // groups // pick(1, 4), 2)
    x = g.random_view(rng, [pick(1, 3), groups * inputs, *extents], dtype)
    w = g.random_view(rng, [groups * outputs, inputs, *taps], dtype)
    bias = g.random_view(rng, [groups * outputs], dtype)

    def ordered(images: Any) -> g.Host:
        return np.moveaxis(np.asarray(images), 1, -1 if last else 1)

    conv = getattr(functional, f"conv{rank}d")
    wanted = conv(tensor(x), tensor(w), tensor(bias), stride, padding, dilation, groups).relu()
    held = g.upload(bias)
    spacing = {"channels_last": last, "stride": stride, "dilation": dilation}
    terms = {"groups": groups, "activation": 1, "bias": held._as_parameter_}
    given = options(Conv, padding=padding, **spacing, **terms)
    compare("conv", [ordered(x), w, given], ordered(wanted), dtype, 1 if dtype == "f2" else 30)

    padding, ceil, excludes = (
        [min(p, t // 2) for p, t in zip(padding, taps, strict=True)],
        *draw(0, 1, 2),
    )
    pool = getattr(functional, f"max_pool{rank}d")
    wanted = pool(tensor(x), taps, stride, padding, dilation, ceil_mode=bool(ceil))
    given = options(Pool, padding=padding, ceil_mode=ceil, **spacing)
    compare("max_pool", [ordered(x), g.shape(taps), given], ordered(wanted), dtype, 0)
    pool = getattr(functional, f"avg_pool{rank}d")
    wanted = pool(tensor(x), taps, stride, padding, bool(ceil), not excludes)
    del spacing["dilation"]
    given = options(Pool, padding=padding, ceil_mode=ceil, excludes_padding=excludes, **spacing)
    compare("average_pool", [ordered(x), g.shape(taps), given], ordered(wanted), dtype, 4)


for _ in range(DRAWS):
    check_padding()
    check_filter()
    check_layer()
print(f"{3 * DRAWS} passed, 0 failed")
