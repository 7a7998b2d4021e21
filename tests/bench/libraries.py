"""The vendors' libraries that peers in C open at run time."""

import os
import sys
import sysconfig
from pathlib import Path

from spec import Contestant


def find(folder: str | Path, pattern: str, otherwise: str) -> str:
    """The library in that folder, or else a name for the system's loader."""
    return str(next(Path(folder).glob(pattern), otherwise))


LIBRARIES = {
    "OpenBLAS": find(
        sysconfig.get_path("platlib"),
        "scipy_openblas32/lib/libscipy_openblas*.so",
        "libopenblas.so.0",
    ),
    "BLIS": find(os.environ.get("GPUMAT_BENCH_BLIS", ""), "lib/libblis.so.4", "libblis.so.4"),
    "MKL": find(sys.prefix, "lib/libmkl_rt.so*", "libmkl_rt.so"),
}


def vendor(name: str, manner: str, case: str, *numbers: int, **environment: str) -> Contestant:
    environment["BENCH_LIBRARY"] = LIBRARIES[name]
    return Contestant(name + manner, "openmp", case, numbers, environment)
