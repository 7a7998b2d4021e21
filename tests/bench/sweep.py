"""Looks for cliffs: times the cases of cases/ on cpu at one thread, each against the fastest of its
peers, checks the results, and lists the worst. A ratio is the peer's time over gpumat's."""

import argparse
import importlib
import itertools
import os
import re
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from race import fair_environment
from run import duration

if TYPE_CHECKING:
    from trials import Case, Trial

CLIFF = 0.67
DOUBTFUL, DOUBTFUL_ROUNDS = 0.8, 6  # under this ratio, a case gets so many more rounds
TURN_SECONDS = 3e-3
OUTPACED = 2  # a peer that is so much slower than another gets one round


@dataclass(frozen=True)
class Outcome:
    name: str
    ours: float
    peers: dict[str, float]

    @property
    def ratio(self) -> float:
        return min(self.peers.values()) / self.ours

    def __str__(self) -> str:
        peers = ", ".join(f"{label} {duration(seconds)}" for label, seconds in self.peers.items())
        return f"{self.ratio:6.2f}x  {self.name:52} {duration(self.ours):>9}  {peers}"


def all_cases(patterns: list[str]) -> Iterator["Case"]:
    for path in sorted(Path(__file__).with_name("cases").glob("[a-z]*.py")):
        for name, set_up in importlib.import_module(f"cases.{path.stem}").cases():
            name = f"{path.stem}/{name}"
            if not patterns or any(re.search(pattern, name) for pattern in patterns):
                yield name, set_up


def take_turn(call: Callable[[], object]) -> float:
    """The best of a few calls, since the first finds the cache as another left it."""
    ends = [time.perf_counter()]
    while len(ends) < 3 or ends[-1] - ends[0] < TURN_SECONDS:
        call()
        ends.append(time.perf_counter())
    return min(end - start for start, end in itertools.pairwise(ends))


def can_run(call: Callable[[], object]) -> bool:
    """PyTorch lacks many operations on unsigned types, and views that run backwards."""
    try:
        call()
    except (RuntimeError, TypeError, ValueError, AttributeError):
        return False
    return True


def measure(name: str, trial: "Trial", options: argparse.Namespace) -> Outcome:
    trial.check()
    first, *others = trial.peers
    others = [p for p in others if p not in options.without and can_run(trial.peers[p])]
    calls = {"": trial.ours} | {label: trial.peers[label] for label in [first, *others]}
    times = {label: [take_turn(call)] for label, call in calls.items()}
    bound = OUTPACED * min(times[label][0] for label in calls if label)

    def after_rounds(count: int) -> Outcome:
        for _, (label, call) in itertools.product(range(count), calls.items()):
            if not label or times[label][0] < bound:
                times[label].append(take_turn(call))
        medians = {label: statistics.median_low(seconds) for label, seconds in times.items()}
        return Outcome(name, medians.pop(""), medians)

    outcome = after_rounds(options.rounds - 1)
    return after_rounds(DOUBTFUL_ROUNDS) if outcome.ratio < DOUBTFUL else outcome


def summary(title: str, outcomes: list[Outcome]) -> str:
    best = statistics.geometric_mean(o.ratio for o in outcomes)
    first = statistics.geometric_mean(next(iter(o.peers.values())) / o.ours for o in outcomes)
    cliffs = sum(o.ratio < CLIFF for o in outcomes)
    return f"| {title} | {len(outcomes)} | {cliffs} | {best:.2f}x | {first:.2f}x |"


def report(outcomes: list[Outcome], worst: int) -> None:
    print("The worst:", *sorted(outcomes, key=lambda o: o.ratio)[:worst], sep="\n")
    print(f"\n| Family | Cases | Under {CLIFF}x | Mean | Mean against NumPy and SciPy |")
    print("|---|---|---|---|---|")
    for family in dict.fromkeys(o.name.split("/")[0] for o in outcomes):
        print(summary(family, [o for o in outcomes if o.name.startswith(f"{family}/")]))
    print(summary("all", outcomes))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench --sweep", description=__doc__)
    parser.add_argument("patterns", nargs="*", help="regular expressions for the cases' names")
    parser.add_argument("--build", required=True, help="a build with the cpu plugin")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--worst", type=int, default=30, help="how many cases to list")
    parser.add_argument("--without", action="append", default=[], help="a peer, such as PyTorch")
    parser.add_argument("--list", action="store_true", help="only name the cases")
    options = parser.parse_args()

    # The libraries read these as they load, and the binding takes the build from the arguments.
    environment = fair_environment(threads=1)
    os.environ.clear()
    os.environ.update(environment, GPUMAT_BACKEND="cpu")
    sys.argv[1:] = [options.build]
    sys.path.append(str(Path(__file__).parents[1] / "crosscheck"))
    warnings.simplefilter("ignore")
    cases = list(all_cases(options.patterns))
    if not cases:
        sys.exit("no case matches; --list names them")
    if options.list:
        print(*(name for name, _ in cases), sep="\n")
        return

    outcomes, failed = [], []
    for name, set_up in cases:
        try:
            outcomes.append(measure(name, set_up(), options))
        except Exception as error:
            failed.append(name)
            print(f"FAILED {name}: {error!r:.400}")
    if outcomes:
        report(outcomes, options.worst)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
