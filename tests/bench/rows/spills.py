"""Whether the vendors' compilers keep each built-in kernel in registers. This needs no GPU."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from spec import Figure, Row

CORE = Path(__file__).parents[3] / "core"
TARGETS = {"sm_80": "cuda:compute_80", "sm_90": "cuda:compute_90", "gfx90a": "hip:gfx90a"}
SINE_TABLE_BYTES = 40  # NVIDIA's sin and cos keep so much on the stack, for huge angles

# A kernel's name, what it spills, and how many bytes of memory each lane has in all.
Usage = tuple[str, int, int]


def nvidia_usage(pack: bytes, architecture: str) -> Iterator[Usage]:
    command = ["ptxas", "-v", f"-arch={architecture}", "-o", "/dev/null", "-"]
    for ptx in re.findall(rb"\.version [^\0]*\}\s", pack):
        log = subprocess.run(command, input=ptx, capture_output=True, check=True).stderr.decode()
        for name, stack, spilled in re.findall(r"for (\w+)\s+(\d+) bytes stack.*?(\d+) bytes", log):
            yield name, int(spilled), int(stack)


def amd_usage(pack: bytes) -> Iterator[Usage]:
    """A code object's notes are MessagePack, with the keys of each kernel in order."""
    number = rb"([\0-\x7f]|\xcc.|\xcd..)"
    keys = rb"\.private_segment_fixed_size%s.*?\.symbol.*?(gm_\w+)\.kd.*?\.vgpr_spill_count%s"
    for stack, name, spilled in re.findall(keys % (number, number), pack, re.S):
        yield name.decode(), *(int.from_bytes(n[1:] or n, "big") for n in (spilled, stack))


def usage_of(instance: str, architecture: str, build: Path) -> list[Usage]:
    with tempfile.TemporaryDirectory() as folder:
        listing, pack = Path(folder, "one.list"), Path(folder, "pack")
        listing.write_text(instance + "\n")
        command = [(build / "bin" / "gpumat").resolve(), "compile", listing, "-I.", "-o", pack]
        subprocess.run([*command, "--target", TARGETS[architecture]], cwd=CORE, check=True)
        code = pack.read_bytes()
    return list(amd_usage(code) if "gfx" in architecture else nvidia_usage(code, architecture))


def count_spills(listing: Path, architecture: str, build: Path) -> tuple[str, bool]:
    if "sm_" in architecture and not shutil.which("ptxas"):
        return "not run: needs ptxas", True
    kernels, troubles = 0, set()
    for instance in re.findall(r"^\w.*", listing.read_text(), re.M):
        for name, spilled, stack_bytes in usage_of(instance, architecture, build):
            kernels += 1
            if spilled or stack_bytes > SINE_TABLE_BYTES:
                troubles.add(f"{name} of {instance} ({stack_bytes} bytes)")
    text = f"{kernels} kernels; " + (", ".join(sorted(troubles)) or "all in registers")
    return text, kernels > 0 and not troubles


ROWS: list[Row] = [
    Figure(
        f"spills/{architecture}/{listing.parent.name}",
        f"every variant of {listing.parent.name}, for {architecture}",
        "no spills",
        partial(count_spills, listing, architecture),
    )
    for architecture in TARGETS
    for listing in sorted(CORE.rglob("builtins.list"))
]
