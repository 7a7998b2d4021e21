"""The example llama against llama.cpp, on the same file. Both score only the last token."""

import os
import pydoc_data.topics
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import llama_cpp_peer
import models
from models import Model
from spec import Call, Contestant, Figure, Goal, Race, Row, python

MODELS = [Model(name, mix) for name in ("SmolLM2", "1B") for mix in ("Q8_0", "Q4_0", "Q4_K_M")]
CACHE_BYTES_A_TOKEN = {"SmolLM2": 30 * 2 * 192 * 2, "1B": 16 * 2 * 512 * 2}
SHORT, LONG, PROMPT = 64, 4096, 512


def peer_step(model: int, depth: int, flash: int) -> Call:
    return llama_cpp_peer.step(MODELS[model].path, depth, flash)


def peer_prompt(model: int, count: int, flash: int) -> Call:
    return llama_cpp_peer.prompt(MODELS[model].path, count, flash)


def from_file(
    label: str, program: str, case: str, model: Model, backend: str, *numbers: int
) -> Contestant:
    environment = {"GPUMAT_BACKEND": backend, "GPUMAT_BENCH_MODEL": str(model.path)}
    return Contestant(label, program, case, numbers, environment)


def race(model: Model, name: str, work: str, case: str, count: int) -> Race:
    setup, index = peer_step if case == "step" else peer_prompt, MODELS.index(model)
    peers = [
        python("llama.cpp", setup, index, count, 0),
        python("llama.cpp, flash attention", setup, index, count, 1),
    ]
    goals = [Goal(1.3, peers)]
    if count == SHORT:
        reader = from_file("reading the weights", "openmp", "read_model_loop", model, "cpu")
        goals.append(Goal(0.9, [reader]))
    return Race(
        f"cpu/llama/{name}-{model.name}-{model.mixture}",
        f"{model.name} in {model.mixture}, {work}",
        from_file("gpumat", "llama", case, model, "cpu", count),
        goals,
        model.make,
    )


def gpu_race(model: Model) -> Race:
    reader = from_file("copying as many bytes", "llama", "copy_weights", model, "cuda")
    return Race(
        f"gpu/llama/token-{model.name}-{model.mixture}",
        f"{model.name} in {model.mixture}, a token",
        from_file("gpumat", "llama", "step", model, "cuda", SHORT),
        [Goal(0.7, [reader])],
        model.make,
    )


def command(build: Path, model: Model, tokens: list[int], folder: str) -> list[str]:
    import numpy

    numpy.save(Path(folder, "ids.npy"), numpy.array(tokens, "i4"))
    program = build.resolve() / "bin" / "llama"
    return ["env", "GPUMAT_BACKEND=cpu", str(program), str(model.make()), "--ids-in=ids.npy"]


def peak_memory(model: Model, build: Path) -> tuple[str, bool]:
    """GNU time starts the program, since a child of this process would inherit its peak."""
    with tempfile.TemporaryDirectory() as folder:
        line = ["time", "-f%M", *command(build, model, list(range(PROMPT)), folder), "--tokens=8"]
        ended = subprocess.run(line, cwd=folder, capture_output=True, check=True)
    peak = int(ended.stderr.split()[-1]) * 1024
    cache = CACHE_BYTES_A_TOKEN[model.name] * (PROMPT + 8)
    ratio = (peak - cache) / os.path.getsize(model.path)
    return f"{peak / 1e6:.0f} MB: {ratio:.2f}x, plus the cache", ratio <= 1.15


def centred_error(logits: Any, truth: Any) -> float:
    """The root mean square, leaving out what is added to a whole row and so changes nothing."""
    return float((logits - truth).var(axis=1).mean() ** 0.5)


def logit_error(model: Model, build: Path) -> tuple[str, bool]:
    import numpy
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    source = models.smollm.download()
    text = "\n".join(pydoc_data.topics.topics[name] for name in ("objects", "naming"))
    tokens = AutoTokenizer.from_pretrained(source).encode(text)[:PROMPT]
    with torch.no_grad():
        unquantised = AutoModelForCausalLM.from_pretrained(source).float()
        truth = unquantised(torch.tensor([tokens])).logits[0].numpy()
    with tempfile.TemporaryDirectory() as folder:
        line = [*command(build, model, tokens, folder), "--tokens=0", "--logits=logits.npy"]
        subprocess.run(line, cwd=folder, capture_output=True, check=True)
        ours = centred_error(numpy.load(Path(folder, "logits.npy")), truth)
    theirs = centred_error(llama_cpp_peer.Context(model.path, PROMPT).logits(tokens), truth)
    return f"{ours:.4f}, against {theirs:.4f}", ours <= theirs


def rows_of(model: Model) -> list[Row]:
    suffix, title = f"{model.name}-{model.mixture}", f"{model.name} in {model.mixture}"
    rows: list[Row] = [
        race(model, "token", "a token", "step", SHORT),
        race(model, "prompt", f"a prompt of {PROMPT}", "prompt", PROMPT),
        race(model, "deep", f"a token after {LONG}", "step", LONG),
        Figure(
            f"cpu/llama/memory-{suffix}",
            f"{title}: peak memory over the file",
            "1.15x at most",
            partial(peak_memory, model),
        ),
    ]
    if model.name == "1B":
        return [*rows, gpu_race(model)]
    work, measure = f"{title}: error of the logits", partial(logit_error, model)
    return [*rows, Figure(f"cpu/llama/error-{suffix}", work, "llama.cpp's at most", measure)]


ROWS: list[Row] = [row for model in MODELS for row in rows_of(model)]
