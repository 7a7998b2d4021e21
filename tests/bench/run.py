"""Runs the benchmarks of rows/ and prints a Markdown table. Needs only the standard library."""

import argparse
import importlib
import os
import re
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import race
from spec import Figure, Goal, Mean, Race, Row


@dataclass
class Troubles:
    """The rows in which something went wrong, and those that only lacked a peer or a GPU."""

    failed: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)


TROUBLES = Troubles()


def all_rows() -> Iterator[Row]:
    for path in sorted(Path(__file__).with_name("rows").glob("[a-z]*.py")):
        yield from importlib.import_module(f"rows.{path.stem}").ROWS


def has_gpu(build: Path) -> bool:
    """Whether cuda works here on hardware. A stand-in driver never counts."""
    listing = subprocess.run(
        [build / "bin" / "gpumat", "devices", "--json"], capture_output=True, text=True
    ).stdout
    return '"sm_' in listing and "stand-in" not in listing.lower()


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def show(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def verdict(ratio: float, target: float | None) -> str:
    return "" if target is None else f"{target:g}x" + ("" if ratio >= target else ", **missed**")


def judge(row: Race, goal: Goal, runners: list[race.Runner]) -> float | None:
    """Shows and returns the median, over the rounds, of our speed over the fastest peer's."""
    entrant, peers = runners[0], [r for r in runners[1:] if r.contestant in goal.peers]
    for runner in [entrant, *peers]:
        if runner.failure:
            is_fault = runner is entrant or runner.has_crashed
            (TROUBLES.failed if is_fault else TROUBLES.incomplete).append(row.name)
            text = f"{'FAILED' if is_fault else 'not run'}: {runner.failure}"
            show(row.name, row.work, "", runner.contestant.label, text, "")
    finishers = [peer for peer in peers if not peer.failure]
    if entrant.failure or not finishers:
        return None

    best = min(finishers, key=lambda peer: statistics.median(peer.times))
    ratio = statistics.median(b / a for a, b in zip(entrant.times, best.times, strict=True))
    against = f"{best.contestant.label}, {duration(statistics.median(best.times))}"
    ours = duration(statistics.median(entrant.times))
    show(row.name, row.work, ours, against, f"{ratio:.2f}x", verdict(ratio, goal.target))
    return ratio


def run_race(row: Race, options: argparse.Namespace) -> list[float | None]:
    row.prepare()
    contestants = [row.entrant, *(peer for goal in row.goals for peer in goal.peers)]
    runners = race.run(contestants, options.build, options.threads, options.rounds)
    return [judge(row, goal, runners) for goal in row.goals]


def run_mean(row: Mean, options: argparse.Namespace) -> None:
    results = [run_race(one, options) for one in row.races]
    for index, target in enumerate([row.target, *row.later_targets]):
        ratios = [result[index] for result in results]
        if all(ratios):
            mean = statistics.geometric_mean(ratio for ratio in ratios if ratio)
            label = "geometric mean"
            if row.later_targets:
                label += f", {row.races[0].goals[index].peers[0].label}"
            show(row.name, row.work, "", label, f"{mean:.2f}x", verdict(mean, target))


def run_row(row: Row, options: argparse.Namespace) -> None:
    if isinstance(row, Race):
        run_race(row, options)
    elif isinstance(row, Figure):
        text, is_met = row.measure(options.build)
        show(row.name, row.work, "", "", text, row.target + ("" if is_met else ", **missed**"))
    else:
        run_mean(row, options)


def run_in_time(row: Row, options: argparse.Namespace, seconds: float) -> None:
    def give_up(*_: object) -> None:
        raise TimeoutError("out of time")

    signal.signal(signal.SIGALRM, give_up)
    try:
        if seconds <= 0:
            give_up()
        signal.setitimer(signal.ITIMER_REAL, seconds)
        run_row(row, options)
    except (OSError, RuntimeError, subprocess.SubprocessError) as error:
        TROUBLES.failed.append(row.name)
        show(row.name, row.work, "", "", f"FAILED: {error}", "")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def selected(patterns: list[str]) -> Iterator[Row]:
    for row in all_rows():
        if not patterns or any(re.search(pattern, row.name) for pattern in patterns):
            yield row
        elif isinstance(row, Mean):
            yield from (r for r in row.races if any(re.search(p, r.name) for p in patterns))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("patterns", nargs="*", help="regular expressions for the rows' names")
    parser.add_argument("--build", type=Path, required=True, help="a build with benchmarks")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--list", action="store_true", help="only name the rows")
    parser.add_argument("--seconds", type=float, default=86400, help="for all the rows together")
    parser.add_argument("--strict", action="store_true", help="fail if any contestant cannot run")
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds
    rows = list(selected(options.patterns))
    if not rows:
        sys.exit("no row matches; --list names them")
    if options.list:
        print("\n".join(f"{row.name:32} {row.work}" for row in rows))
        return

    gpu = any(row.name.startswith("gpu/") for row in rows) and has_gpu(options.build)
    show("Row", "Work", "gpumat", "Against", "Ratio", "Target")
    show(*["---"] * 6)
    for row in rows:
        if row.name.startswith("gpu/") and not gpu:
            show(row.name, row.work, "", "", "not run: needs a GPU", "")
            TROUBLES.incomplete.append(row.name)
        else:  # one that hangs leaves time for the rest
            left = deadline - time.monotonic()
            run_in_time(row, options, min(left, options.seconds / min(len(rows), 4)))
    if failed := TROUBLES.failed + (TROUBLES.incomplete if options.strict else []):
        sys.exit(f"failed: {', '.join(dict.fromkeys(failed))}")


if __name__ == "__main__":
    main()
