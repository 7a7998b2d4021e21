"""Timing contestants in alternation, each in its own process and with the same threads."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from spec import Contestant

THREAD_SETTINGS = (
    "GPUMAT_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "POCL_MAX_PTHREAD_COUNT",
)
# These would keep a current OpenBLAS from choosing its best kernels.
HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# What holds the peers to AVX2, when GPUMAT_CPU_ISA holds gpumat to it.
ONLY_AVX2 = {
    "OPENBLAS_CORETYPE": "Haswell",
    "BLIS_ARCH_TYPE": "haswell",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
}


def fair_environment(threads: int) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
    environment |= dict.fromkeys(THREAD_SETTINGS, str(threads))
    return environment | (ONLY_AVX2 if environment.get("GPUMAT_CPU_ISA") == "avx2" else {})


class Runner:
    """A contestant's process. Between turns it is stopped, so that its idle threads cannot spin."""

    def __init__(self, contestant: Contestant, build: Path, threads: int) -> None:
        self.contestant = contestant
        self.times: list[float] = []
        self.failure = ""
        self.has_crashed = False
        if contestant.program == "python":
            command = [sys.executable, str(Path(__file__).with_name("worker.py"))]
        else:
            command = [str(build / "bin" / f"gpumat-bench-{contestant.program}")]
        self.errors = tempfile.TemporaryFile("w+")  # noqa: SIM115 (closed with the process)
        self.process = subprocess.Popen(
            ["env", *command, contestant.case, *map(str, contestant.numbers)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env={**fair_environment(threads), **contestant.environment},
            text=True,
        )

    def await_time(self) -> float:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if line:
            self.process.send_signal(signal.SIGSTOP)
            return float(line) * self.contestant.scale
        status = self.process.wait()
        self.has_crashed = status < 0
        self.errors.seek(0)
        self.failure = ([f"exit status {status}"] + self.errors.read().strip().splitlines())[-1]
        return 0

    def take_turn(self) -> float:
        assert self.process.stdin
        if self.failure:
            return 0
        self.process.send_signal(signal.SIGCONT)
        print(file=self.process.stdin, flush=True)
        return self.await_time()

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.errors.close()


def run(contestants: Sequence[Contestant], build: Path, threads: int, rounds: int) -> list[Runner]:
    """Gives each a turn to warm up, then one in each round."""
    with ExitStack() as stack:
        runners = [stack.enter_context(closing(Runner(c, build, threads))) for c in contestants]
        for runner in runners:
            runner.await_time()
        for runner in runners:
            runner.take_turn()
        for _ in range(rounds):
            for runner in runners:
                runner.times.append(runner.take_turn())
    return runners
