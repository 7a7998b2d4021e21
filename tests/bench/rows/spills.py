"""Whether the vendors' compilers keep each built-in kernel in registers. This needs no GPU."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from spec import Figure, Row

CORE = Path(__file__).parents[3] / "core"
TARGETS = {"sm_80": "cuda:compute_80", "sm_90": "cuda:compute_90", "gfx90a": "hip:gfx90a"}
SMALL_STACK_BYTES = 40  # which NVIDIA's sin and cos have, for huge angles


class Usage(NamedTuple):
    kernel: str
    spilled: int
    stack_bytes: int
    spilled_scalars: int = 0  # AMD's go to the lanes of a vector register, and not to memory


def nvidia_usage(pack: bytes, architecture: str) -> Iterator[Usage]:
    command = ["ptxas", "-v", f"-arch={architecture}", "-o", "/dev/null", "-"]
    for ptx in re.findall(rb"\.version [^\0]*\}\s", pack):
        log = subprocess.run(command, input=ptx, capture_output=True, check=True).stderr.decode()
        for name, stack, spilled in re.findall(r"for (\w+)\s+(\d+) bytes stack.*?(\d+) bytes", log):
            yield Usage(name, int(spilled), int(stack))


def amd_usage(pack: bytes) -> Iterator[Usage]:
    """A code object's notes are MessagePack, with the keys of each kernel in order."""
    number = rb"([\0-\x7f]|\xcc.|\xcd..)"
    keys = [b"private_segment_fixed_size" + number, b"sgpr_spill_count" + number]
    keys += [rb"(gm_\w+)\.kd", b"vgpr_spill_count" + number]

    def value(packed: bytes) -> int:
        return int.from_bytes(packed[1:] or packed, "big")

    for stack, scalars, name, spilled in re.findall(b".*?".join(keys), pack, re.S):
        yield Usage(name.decode(), value(spilled), value(stack), value(scalars))


def usage_of(instance: str, architecture: str, build: Path) -> list[Usage]:
    with tempfile.TemporaryDirectory() as folder:
        listing, pack = Path(folder, "one.list"), Path(folder, "pack")
        listing.write_text(instance + "\n")
        command = [str((build / "bin" / "gpumat").resolve()), "compile", str(listing), "-I."]
        command += ["-o", str(pack), "--target", TARGETS[architecture]]
        subprocess.run(command, cwd=CORE, check=True)
        code = pack.read_bytes()
    return list(amd_usage(code) if "gfx" in architecture else nvidia_usage(code, architecture))


def count_spills(listing: Path, architecture: str, build: Path) -> tuple[str, bool]:
    if "sm_" in architecture and not shutil.which("ptxas"):
        return "not run: needs ptxas", True
    instances = re.findall(r"^\w.*", listing.read_text(), re.M)
    kernels = [(name, use) for name in instances for use in usage_of(name, architecture, build)]
    troubles = {
        f"{use.kernel} of {name} ({use.stack_bytes} bytes)"
        for name, use in kernels
        if use.spilled or use.stack_bytes > SMALL_STACK_BYTES
    }
    text = f"{len(kernels)} kernels; " + (", ".join(sorted(troubles)) or "none spills to memory")
    if scalars := [use.spilled_scalars for _, use in kernels if use.spilled_scalars]:
        text += f"; {len(scalars)} spill up to {max(scalars)} scalars to lanes"
    return text, bool(kernels) and not troubles


ROWS: list[Row] = [
    Figure(
        f"spills/{architecture}/{listing.parent.name}",
        f"every variant of {listing.parent.name}, for {architecture}",
        "no spills to memory",
        partial(count_spills, listing, architecture),
    )
    for architecture in TARGETS
    for listing in sorted(CORE.rglob("builtins.list"))
]
