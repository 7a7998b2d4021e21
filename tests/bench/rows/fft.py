"""Fourier transforms, out of place, against SciPy, FFTW, MKL and cuFFT."""

import os

from libraries import vendor
from spec import Call, Contestant, Goal, Mean, Race, Row, c, ours, python

# Bits of a real, whether the input is real, batch, rows (1 for one axis), columns.
Problem = tuple[int, int, int, int, int]

JOBS: dict[str, tuple[str, Problem]] = {
    "batched": ("1024 transforms of 4096, complex64", (32, 0, 1024, 1, 4096)),
    "image": ("2048x2048, complex64", (32, 0, 1, 2048, 2048)),
    "prime": ("65,537 points, complex64", (32, 0, 1, 1, 65537)),
}
OTHERS: dict[str, tuple[str, Problem]] = {
    "batched-f64": ("1024 transforms of 4096, complex128", (64, 0, 1024, 1, 4096)),
    "image-f64": ("2048x2048, complex128", (64, 0, 1, 2048, 2048)),
    "prime-f64": ("65,537 points, complex128", (64, 0, 1, 1, 65537)),
    "other-prime": ("65,539 points, complex64", (32, 0, 1, 1, 65539)),
    "real-image": ("2048x2048, from f32", (32, 1, 1, 2048, 2048)),
}

BATCH_POINTS = 1 << 20
BATCHED_LENGTHS = [8, 12, 16, 17, 32, 48, 64, 100, 127, 128, 256, 509, 1000, 1024, 16384]


def scipy_fft(bits: int, is_real: int, batch: int, rows: int, columns: int) -> Call:
    import numpy as np
    import scipy.fft

    x = np.random.default_rng(0).random((batch, rows, columns * (2 - is_real)))
    x = x.astype(f"f{bits // 8}")
    x = x if is_real else x.view(f"c{bits // 4}")
    transform = scipy.fft.rfftn if is_real else scipy.fft.fftn
    axes, workers = (1, 2) if rows > 1 else (2,), int(os.environ["OMP_NUM_THREADS"])
    return lambda: transform(x, axes=axes, workers=workers)


def tuned_peers(problem: Problem) -> list[Contestant]:
    return [c("FFTW", "openmp", "fft", *problem), vendor("MKL", "", "mkl_fft", *problem)]


def batch_of(length: int) -> Race:
    count = BATCH_POINTS // length
    problem = (32, 0, count, 1, length)
    return Race(
        f"cpu/fft/length-{length}",
        f"FFT, {count:,} transforms of {length:,}, complex64",
        ours("cpu", "fft", *problem),
        [Goal(1.0, tuned_peers(problem))],
    )


def on_cpu(name: str, work: str, problem: Problem) -> Race:
    return Race(
        f"cpu/fft/{name}",
        f"FFT, {work}",
        ours("cpu", "fft", *problem),
        [
            Goal(None, [python("SciPy", scipy_fft, *problem)]),
            Goal(1.0, tuned_peers(problem)),
        ],
    )


def without_fftw(name: str, work: str, problem: Problem) -> Race:
    return Race(
        f"cpu/fft-no-fftw/{name}",
        f"FFT, {work}, without FFTW",
        ours("cpu", "fft", *problem, GPUMAT_CPU_FFT="simd"),
        [Goal(0.5, [python("SciPy", scipy_fft, *problem)])],
    )


def on_gpu(name: str, work: str, problem: Problem) -> Race:
    return Race(
        f"gpu/fft/{name}",
        f"FFT, {work}",
        ours("cuda", "fft", *problem),
        [Goal(0.95, [c("cuFFT", "cuda", "fft", *problem)])],
    )


ROWS: list[Row] = [
    Mean("cpu/fft/scipy", "three FFTs", 1.5, [on_cpu(name, *job) for name, job in JOBS.items()]),
    *(on_cpu(name, *job) for name, job in OTHERS.items()),
    Mean("cpu/fft/lengths", "batched FFTs", 1.0, [batch_of(n) for n in BATCHED_LENGTHS]),
    *(without_fftw(name, *job) for name, job in JOBS.items()),
    *(on_gpu(name, *job) for name, job in JOBS.items()),
]
