"""What a file of rows/ is written in. Each defines ROWS, a list of Race, Mean and Figure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# A Python peer sets up and returns the call to time. It imports its library itself, so that the
# runner needs none. For a GPU it returns that call and another that waits for the device.
Call = Callable[[], object]
Setup = Callable[..., Call | tuple[Call, Call]]


@dataclass(frozen=True)
class Contestant:
    """A process to time: a case of gpumat-bench-PROGRAM, or a function of a file of rows."""

    label: str
    program: str
    case: str
    numbers: Sequence[int]
    environment: Mapping[str, str] = field(default_factory=dict)
    scale: float = 1  # multiplies its time, where it does a known share of the work


def ours(backend: str, case: str, *numbers: int, **environment: str) -> Contestant:
    return Contestant("gpumat", "ours", case, numbers, {"GPUMAT_BACKEND": backend, **environment})


def c(label: str, program: str, case: str, *numbers: int, scale: float = 1) -> Contestant:
    return Contestant(label, program, case, numbers, scale=scale)


def python(label: str, setup: Setup, *numbers: int) -> Contestant:
    return Contestant(label, "python", f"{setup.__module__}:{setup.__name__}", numbers)


@dataclass(frozen=True)
class Goal:
    """Our speed over that of the fastest of the peers is to reach the target, if there is one."""

    target: float | None
    peers: Sequence[Contestant]


@dataclass(frozen=True)
class Race:
    """Names read like paths. One that starts with gpu/ runs only where there is an NVIDIA GPU."""

    name: str
    work: str
    entrant: Contestant
    goals: Sequence[Goal]
    prepare: Callable[[], object] = lambda: None  # makes any file that the contestants read


@dataclass(frozen=True)
class Mean:
    """Races, and the geometric mean of their first goals' ratios, and of any later goals'."""

    name: str
    work: str
    target: float
    races: Sequence[Race]
    later_targets: Sequence[float] = ()


@dataclass(frozen=True)
class Figure:
    """Something other than a time. From the build folder, `measure` gives text and a verdict."""

    name: str
    work: str
    target: str
    measure: Callable[[Path], tuple[str, bool]]


Row = Race | Mean | Figure
