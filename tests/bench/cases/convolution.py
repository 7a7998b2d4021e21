"""Padding, filters, a network's layers and pooling."""

import ctypes as c
from collections.abc import Iterator
from typing import Any

import numpy as np
from conv_options import EDGES, Conv, Filter, Pad, Pool, options
from gpumat import shape
from scipy import ndimage, signal
from trials import Case, Extents, Host, Trial, case, data, expect, like, trial, with_torch

REFLECT = EDGES.index("reflect")


def pad(name: str, dtype: str, extents: Extents) -> Trial:
    x, widths = data(dtype, extents), [3] * len(extents)
    given = options(Pad, edge=REFLECT, before=widths, after=widths)
    peers = {"NumPy": lambda: np.pad(x, 3, "symmetric")}
    return trial(name, [x, given, like(peers["NumPy"]())], peers)


def fftshift(name: str, dtype: str, extents: Extents) -> Trial:
    x = data(dtype, extents)
    return trial(name, [x, None, 0, like(x)], {"NumPy": lambda: np.fft.fftshift(x)})


def convolve(name: str, dtype: str, extents: Extents, taps: Extents, layout: str = "") -> Trial:
    x, k = data(dtype, extents, layout), data(dtype, taps, seed=1)
    out, whole = like(x), k.reshape((1,) * (x.ndim - k.ndim) + taps)
    peers = {"SciPy": lambda: signal.oaconvolve(x, whole, "same")}
    if k.size < 100:
        peers = {"SciPy": lambda: ndimage.convolve(x, whole, out, "constant")}
    return trial(name, [x, k, options(Filter), out], peers)


def gaussian(name: str, dtype: str, extents: Extents, sigma: float) -> Trial:
    """Leaves a last axis of three colours alone."""
    x = data(dtype, extents)
    out, sigmas = like(x), [sigma if extent > 3 else 0 for extent in extents]

    def verify(smooth: Host) -> None:
        wanted = ndimage.gaussian_filter(x.astype("f8"), sigmas)
        is_rounded = x.dtype.kind != "f"
        expect(smooth, np.where(abs(smooth - wanted) < 0.51, smooth, -1) if is_rounded else wanted)

    arguments = [x, (c.c_double * x.ndim)(*sigmas), x.ndim, REFLECT, None, out]
    peers = {"SciPy": lambda: ndimage.gaussian_filter(x, sigmas, output=out)}
    return trial(name, arguments, peers, verify)


def images(order: str, extents: Extents) -> Host:
    """Always [batch, channels, rows, columns], but with the channels last in memory if asked."""
    if order == "first":
        return data("f32", extents)
    return data("f32", (extents[0], *extents[2:], extents[1])).transpose(0, 3, 1, 2)


def conv(name: str, order: str, extents: Extents, weights: Extents) -> Trial:
    x, w = images(order, extents), data("f32", weights, seed=1)
    padding, groups = weights[2] // 2, extents[1] // weights[1]

    def peer(torch: Any, *tensors: Any) -> Any:
        return torch.nn.functional.conv2d(*tensors, padding=padding, groups=groups)

    given = options(Conv, padding=[padding] * 2, groups=groups)
    out = np.zeros_like(images(order, (extents[0], weights[0], *extents[2:])))
    return trial(name, [x, w, given, out], {"PyTorch": with_torch(peer, x, w)})


def pool(name: str, order: str, extents: Extents, taps: int) -> Trial:
    x, function = images(order, extents), "max_pool2d" if name == "max_pool" else "avg_pool2d"
    peer = with_torch(lambda torch, x: getattr(torch.nn.functional, function)(x, taps, 2), x)
    arguments = [x, shape([taps] * 2), options(Pool, stride=[2, 2]), np.zeros_like(peer().numpy())]
    return trial(name, arguments, {"PyTorch": peer})


def cases() -> Iterator[Case]:
    for extents in ((1024, 1024), (64, 64, 64), (1 << 16, 4)):
        yield from (case(pad, "pad", "f32", extents), case(fftshift, "fftshift", "f32", extents))
    for dtype in ("f32", "f64", "c64"):
        yield from (case(convolve, "convolve", dtype, (512, 512), (n, n)) for n in (3, 21, 63))
    yield from (case(convolve, "convolve", "f32", (1 << 18,), (n,)) for n in (5, 255, 2047))
    yield case(convolve, "convolve", "f32", (512, 512), (5, 5), "transposed")
    yield case(convolve, "convolve", "f32", (4096, 8, 8), (3, 3))
    yield case(convolve, "convolve", "f32", (1 << 16, 4), (3, 3))
    yield case(convolve, "convolve", "f32", (64, 64, 64), (3, 3, 3))
    for extents in ((512, 512), (256, 256, 3), (64, 64, 64)):
        yield from (case(gaussian, "gaussian", dtype, extents, 2) for dtype in ("u8", "f32"))
    yield case(gaussian, "gaussian", "f32", (512, 512), 30)
    for order in ("first", "last"):
        yield case(conv, "conv", order, (1, 3, 224, 224), (32, 3, 3, 3))
        yield case(conv, "conv", order, (1, 64, 56, 56), (64, 64, 3, 3))
        yield case(conv, "conv", order, (1, 256, 14, 14), (256, 256, 3, 3))
        yield case(conv, "conv", order, (4, 256, 14, 14), (64, 256, 1, 1))
        yield case(conv, "conv", order, (1, 96, 56, 56), (96, 1, 3, 3))
        yield case(conv, "conv", order, (1, 384, 14, 14), (384, 1, 7, 7))
        yield case(conv, "conv", order, (1, 128, 28, 28), (128, 4, 3, 3))
        yield case(conv, "conv", order, (1, 32, 128, 128), (1, 32, 3, 3))
        yield case(conv, "conv", order, (1, 3, 224, 224), (3, 3, 5, 5))
        yield case(pool, "max_pool", order, (1, 64, 112, 112), 3)
        yield case(pool, "average_pool", order, (1, 64, 112, 112), 2)
