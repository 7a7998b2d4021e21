"""A Python peer as a process that takes turns, as harness/bench.c does for C.

Usage: worker.py MODULE:FUNCTION [NUMBER...]
"""

import importlib
import statistics
import sys
import time

BATCH_SECONDS = 2e-3
TURN_SECONDS = 0.1


def main() -> None:
    module, function = sys.argv[1].split(":")
    made = getattr(importlib.import_module(module), function)(*map(int, sys.argv[2:]))
    call, wait = made if isinstance(made, tuple) else (made, lambda: None)

    calls = 1
    print(0, flush=True)
    for _ in sys.stdin:
        per_call = []
        turn_began = ended = time.perf_counter()
        while ended - turn_began < TURN_SECONDS:
            began = time.perf_counter()
            for _ in range(calls):
                call()
            wait()
            ended = time.perf_counter()
            per_call.append((ended - began) / calls)
            if ended - began < BATCH_SECONDS:
                calls *= 2
        print(statistics.median_high(per_call), flush=True)


if __name__ == "__main__":
    main()
