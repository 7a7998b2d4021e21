"""The example gpt2 against transformers on PyTorch, and llama.cpp. All have random weights in the
shape of GPT-2 small, and score only the last token."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import llama_cpp_peer
from models import smollm
from spec import Call, Contestant, Figure, Goal, Race, Row, c, python

LAYERS, HEADS, WIDTH, CONTEXT, VOCABULARY = 12, 12, 768, 1024, 50257
PER_STEP = LAYERS * (12 * WIDTH + 13) * WIDTH + (VOCABULARY + 2) * WIDTH  # weights read
WEIGHTS = PER_STEP + CONTEXT * WIDTH
CACHE = 2 * LAYERS * CONTEXT * WIDTH
DEPTH = 128  # tokens before the step that is timed
PROMPT = 256


def ours(backend: str, case: str, bits: int, count: int) -> Contestant:
    return Contestant("gpumat", "gpt2", case, (bits, count), {"GPUMAT_BACKEND": backend})


def torch_model(device: str, bits: int, count: int) -> tuple[Any, Any]:
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel

    torch.set_grad_enabled(False)
    model = GPT2LMHeadModel(GPT2Config()).eval()
    model.to(device, torch.float16 if bits == 16 else torch.float32)
    return model, torch.randint(VOCABULARY, (1, count), device=device)


def torch_prompt(bits: int, count: int) -> Call:
    model, tokens = torch_model("cpu", bits, count)
    return lambda: model(tokens, logits_to_keep=1).logits.argmax().item()


def torch_step_on(device: str, bits: int, depth: int) -> Call:
    model, tokens = torch_model(device, bits, depth)
    cache, token = model(tokens, logits_to_keep=1).past_key_values, tokens[:, -1:]

    def step() -> None:
        model(token, past_key_values=cache).logits.argmax().item()
        cache.crop(-1)

    return step


def torch_step(bits: int, depth: int) -> Call:
    return torch_step_on("cpu", bits, depth)


def torch_step_gpu(bits: int, depth: int) -> Call:
    return torch_step_on("cuda", bits, depth)


def gguf_tensors() -> Iterator[tuple[str, tuple[int, ...], str]]:
    """With the types that llama.cpp's converter gives them at f16."""
    yield "token_embd.weight", (VOCABULARY, WIDTH), "f2"
    yield "position_embd.weight", (CONTEXT, WIDTH), "f4"
    norms = [f"blk.{i}.{name}" for i in range(LAYERS) for name in ("attn_norm", "ffn_norm")]
    for name in ["output_norm", *norms]:
        yield from ((f"{name}.{part}", (WIDTH,), "f4") for part in ("weight", "bias"))
    widths = {"attn_qkv": (3, 1), "attn_output": (1, 1), "ffn_up": (4, 1), "ffn_down": (1, 4)}
    for i in range(LAYERS):
        for name, (outputs, inputs) in widths.items():
            yield f"blk.{i}.{name}.weight", (outputs * WIDTH, inputs * WIDTH), "f2"
            yield f"blk.{i}.{name}.bias", (outputs * WIDTH,), "f4"


def write_gguf(path: str) -> None:
    import gguf
    import numpy

    writer = gguf.GGUFWriter(path, "gpt2")
    writer.add_block_count(LAYERS)
    writer.add_head_count(HEADS)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(4 * WIDTH)
    writer.add_context_length(CONTEXT)
    writer.add_layer_norm_eps(1e-5)
    writer.add_vocab_size(VOCABULARY)
    writer.add_tokenizer_model("none")
    generator = numpy.random.default_rng(1)
    for name, shape, dtype in gguf_tensors():
        writer.add_tensor(name, ((generator.random(shape, "f4") - 0.5) / 8).astype(dtype))
    smollm.finish(writer)


def llama_step(depth: int, flash: int) -> Call:
    with tempfile.NamedTemporaryFile() as model:
        write_gguf(model.name)
        return llama_cpp_peer.step(Path(model.name), depth, flash)


def peak_memory(bits: int, build: Path) -> tuple[str, bool]:
    """Of the program itself, at its worst: with a prompt that nearly fills the context."""
    programs = build.resolve() / "bin"
    environment = {**os.environ, "GPUMAT_BACKEND": "cpu"}
    flags = ["--prompt", "a" * (CONTEXT - 8), "--dtype", f"f{bits}"]
    with tempfile.TemporaryDirectory() as folder:
        writer = [str(programs / "gpumat-bench-gpt2"), "write_here"]
        subprocess.run(writer, cwd=folder, env=environment, check=True)
        process = subprocess.Popen(
            [programs / "gpt2", folder, *flags],
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        return "gpt2 failed", False
    peak, weights, cache = usage.ru_maxrss * 1024, WEIGHTS * bits // 8, CACHE * bits // 8
    ratio = (peak - cache) / weights
    return f"{peak / 1e6:.0f} MB: {ratio:.2f}x, plus the cache", ratio < 1.3


def gpu_step(bits: int) -> Race:
    peer = python("eager PyTorch", torch_step_gpu, bits, DEPTH)
    work = f"GPT-2 small, a token after {DEPTH}, f{bits}"
    return Race(
        f"gpu/gpt2/step-f{bits}", work, ours("cuda", "step", bits, DEPTH), [Goal(3, [peer])]
    )


ROWS: list[Row] = [
    Race(
        "cpu/gpt2/step-f32",
        f"GPT-2 small, a token after {DEPTH}, f32",
        ours("cpu", "step", 32, DEPTH),
        [
            Goal(1.5, [python("PyTorch", torch_step, 32, DEPTH)]),
            Goal(0.85, [c("reading the weights", "openmp", "read_loop", PER_STEP)]),
        ],
    ),
    Race(
        "cpu/gpt2/step-f16",
        f"GPT-2 small, a token after {DEPTH}, f16",
        ours("cpu", "step", 16, DEPTH),
        [
            Goal(1.7, [replace(ours("cpu", "step", 32, DEPTH), label="gpumat, f32")]),
            Goal(
                1.0,
                [
                    python("llama.cpp", llama_step, DEPTH, 0),
                    python("llama.cpp, flash attention", llama_step, DEPTH, 1),
                ],
            ),
        ],
    ),
    Race(
        "cpu/gpt2/prompt",
        f"GPT-2 small, a prompt of {PROMPT}, f32",
        ours("cpu", "prompt", 32, PROMPT),
        [Goal(1.2, [python("PyTorch", torch_prompt, 32, PROMPT)])],
    ),
    *(
        Figure(
            f"cpu/gpt2/memory-f{bits}",
            f"`gpt2` with a full context, f{bits}: peak over the weights",
            "under 1.3x",
            partial(peak_memory, bits),
        )
        for bits in (32, 16)
    ),
    gpu_step(32),
    gpu_step(16),
]
