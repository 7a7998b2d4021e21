"""The GGUF files of the benchmarks, made at first use in $GPUMAT_BENCH_MODELS."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llama_cpp_peer

sys.path.append(str(Path(__file__).parents[1] / "crosscheck"))
import smollm as smollm  # noqa: E402

FOLDER = Path(os.environ.get("GPUMAT_BENCH_MODELS", "build-bench/models")).resolve()

LLAMA_1B: dict[str, Any] = {
    "num_hidden_layers": 16,
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "max_position_embeddings": 8192,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "rms_norm_eps": 1e-5,
    "rope_theta": 5e5,
    "vocab_size": 128256,
}


def random_matrix(generator: Any, kind: Any, rows: int, columns: int) -> Any:
    """Random bytes, but for the scales, which keep the weights near 0.02 and centred."""
    import gguf
    import numpy

    elements, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = generator.integers(256, size=(rows * columns // elements, size), dtype="u1")
    scales = {"Q8_0": [3e-4], "Q4_0": [4e-3], "Q4_K": [1e-4, 7.5e-4], "Q6_K": [2e-5]}[kind.name]
    start = size - 2 if kind.name == "Q6_K" else 0
    blocks[:, start : start + 2 * len(scales)] = numpy.array(scales, "f2").view("u1")
    return blocks.reshape(rows, -1)


def matrices_of_1b(mixture: str) -> Iterator[tuple[str, str, int, int]]:
    """With the formats that llama.cpp's quantiser would choose."""
    width, inner = LLAMA_1B["hidden_size"], LLAMA_1B["intermediate_size"]
    usual = mixture.removesuffix("_M")
    yield "token_embd", "Q8_0" if usual == "Q8_0" else "Q6_K", LLAMA_1B["vocab_size"], width
    for i in range(LLAMA_1B["num_hidden_layers"]):
        finer = "Q6_K" if usual == "Q4_K" and (i < 2 or i >= 14 or i % 3 == 1) else usual
        yield f"blk.{i}.attn_q", usual, width, width
        yield f"blk.{i}.attn_k", usual, width // 4, width
        yield f"blk.{i}.attn_v", finer, width // 4, width
        yield f"blk.{i}.attn_output", usual, width, width
        yield f"blk.{i}.ffn_gate", usual, inner, width
        yield f"blk.{i}.ffn_up", usual, inner, width
        yield f"blk.{i}.ffn_down", finer, width, inner


def write_1b(path: Path, mixture: str) -> None:
    import gguf
    import numpy

    writer = gguf.GGUFWriter(path, "llama")
    smollm.add_sizes(writer, LLAMA_1B)
    writer.add_tokenizer_model("none")
    generator = numpy.random.default_rng(1)
    for name, type_name, rows, columns in matrices_of_1b(mixture):
        kind = gguf.GGMLQuantizationType[type_name]
        blocks = random_matrix(generator, kind, rows, columns)
        writer.add_tensor(f"{name}.weight", blocks, raw_dtype=kind)
    layers = range(LLAMA_1B["num_hidden_layers"])
    for name in ["output", *(f"blk.{i}.{part}" for i in layers for part in ("attn", "ffn"))]:
        writer.add_tensor(f"{name}_norm.weight", numpy.ones(LLAMA_1B["hidden_size"], "f4"))
    smollm.finish(writer)


@dataclass(frozen=True)
class Model:
    """SmolLM2-135M, as llama.cpp quantises it; or random weights in Llama 3.2 1B's shape."""

    name: str
    mixture: str

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.name}-{self.mixture}.gguf"

    def make(self) -> Path:
        if not self.path.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            draft = self.path.with_suffix(".draft")
            if self.name == "1B":
                write_1b(draft, self.mixture)
            elif self.mixture == "F16":
                smollm.write(smollm.download(), draft, lambda _: "F16")
            else:
                llama_cpp_peer.quantise(Model(self.name, "F16").make(), draft, self.mixture)
            draft.rename(self.path)
        return self.path
