"""Compares the example gpt2 or llama with Hugging Face transformers, for scripts/check-model."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy
import smollm
import torch
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from transformers import AutoModelForCausalLM, AutoTokenizer

MODELS = {"gpt2": ["distilbert/distilgpt2", "openai-community/gpt2"], "llama": [smollm.NAME]}
FORMATS = ["Q8_0", "Q4_0", "Q4_1", "Q5_0", "F16"]  # which llama's matrices take in turn
FILES = ["config.json", "model.safetensors", "vocab.json", "merges.txt"]
STEPS = 50
TOLERANCE = 1e-3  # of the largest logit's magnitude

PROMPTS = [
    "The",
    "In 1969, two engineers who'd never met wrote to each other about",
    "def mean(values):\n    total = 0\n\tfor",
    "Der Bär aß Crème brûlée in 東京, и сказал: 🙂",
    " ".join(f"Day {day} was {'wet' if day % 3 else 'dry'}." for day in range(1, 61)),
]

# For the tokeniser alone.
AWKWARD = [
    "I've he's DON'T we'll o'clock 'd it’s ''s x12 3.5e-7 ٣² Ⅷ ½",
    "  a   b\n\nc\t d \r\n\u00a0e\u3000\u2028\x85!\u180e\u200b\x1c\x7f\xad  ",
    "e\u0301 नमस्ते مرحبا 한국어 👩‍👩‍👧 🇳🇿 \ufeff\U0010ffff",
    "one<|endoftext|>two <|endoftext|> three<|endoftext|><|endoftext|><|endoftext",
    "a" * 300 + " " * 40 + "#" * 99 + " ----------------- 0000000000",
]


@dataclass(frozen=True)
class Result:
    text: bytes
    ids: list[int]
    logits: NDArray[numpy.float32]


def random_texts(count: int) -> Iterator[str]:
    """Characters of every category, mixed with those that the pattern singles out. They are from
    Unicode 3.2, since the two sides may know different later versions."""
    kinds: dict[str, list[str]] = {}
    for character in map(chr, range(1, 0x30000)):
        kind = unicodedata.ucd_3_2_0.category(character)
        if kind not in ("Cn", "Cs"):
            kinds.setdefault(kind, []).append(character)
    pools = [*kinds.values(), *[[" ", " ", "\n", "'", "'s", "'ll", "e", "the", "1"]] * len(kinds)]
    draw = random.Random(1)
    for _ in range(count):
        yield "".join(draw.choice(draw.choice(pools)) for _ in range(200))


def run_ours(command: list[str], backend: str, prompt: str, steps: int) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        ids, logits = Path(scratch, "ids.npy"), Path(scratch, "logits.npy")
        flags = [f"--prompt={prompt}", f"--tokens={steps}", f"--ids={ids}", f"--logits={logits}"]
        ended = subprocess.run(
            [*command, "--temperature=0", *flags],
            env={**os.environ, "GPUMAT_BACKEND": backend},
            capture_output=True,
        )
        if ended.returncode != 0:
            sys.exit(f"{command[0]} failed on {backend}: {ended.stderr.decode(errors='replace')}")
        return Result(ended.stdout, numpy.load(ids).tolist(), numpy.load(logits))


class Reference:
    def __init__(self, folder: str) -> None:
        self.tokeniser = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForCausalLM.from_pretrained(folder).float().eval()
        # AutoTokenizer puts GPT-2's pattern in the place of a model's own.
        own = Path(folder, "tokenizer.json")
        self.encoder = self.tokeniser.backend_tokenizer
        if own.exists():
            self.encoder = type(self.encoder).from_file(str(own))

    def encode(self, text: str) -> list[int]:
        return list(self.encoder.encode(text).ids)

    def spellable(self, text: str) -> str:
        """SmolLM2 lacks some bytes. The reference drops those silently, and ours refuses them."""
        return "".join(c for c in text if self.encoder.decode(self.encode(c)) == c)

    def run(self, prompt: str) -> Result:
        given = torch.tensor([self.encode(prompt)])
        end = self.tokeniser.eos_token_id
        with torch.no_grad():
            logits = self.model(given).logits[0].numpy()
        ids = self.model.generate(
            given,
            attention_mask=torch.ones_like(given),
            max_new_tokens=STEPS,
            do_sample=False,
            pad_token_id=end,
        )[0].tolist()
        shown = ids[:-1] if ids[-1] == end else ids
        text = self.tokeniser.decode(shown, clean_up_tokenization_spaces=False)
        return Result(f"{text}\n".encode(), ids, logits)


def report(holds: bool, text: str) -> bool:
    print(f"{'ok     ' if holds else 'DIFFERS'} {text}", flush=True)
    return holds


def compare(label: str, ours: Result, theirs: Result) -> bool:
    count = len(theirs.logits)
    if ours.logits.shape != theirs.logits.shape:
        return report(False, f"{label}: logits of {ours.logits.shape}, not {theirs.logits.shape}")
    error = float(abs(ours.logits - theirs.logits).max() / abs(theirs.logits).max())
    same = sum(a == b for a, b in zip(ours.ids[count:], theirs.ids[count:], strict=False))
    is_same_text = ours.text.decode(errors="replace") == theirs.text.decode()
    return report(
        error <= TOLERANCE and ours.ids == theirs.ids and is_same_text,
        f"{label}: {count} tokens, logits within {error:.1e}, "
        f"{same} of {len(theirs.ids) - count} greedy tokens the same",
    )


def set_up(program: str, name: str, scratch: str) -> tuple[list[str], Reference]:
    """For llama, the model is quantised, and the reference gets the same weights, widened."""
    if Path(program).name == "gpt2":
        folder = name if Path(name).is_dir() else snapshot_download(name, allow_patterns=FILES)
        return [program, folder], Reference(folder)
    source, path = Path(name) if Path(name).is_dir() else smollm.download(name), Path(scratch, "m")
    widened = smollm.write(source, path, lambda number: FORMATS[number % len(FORMATS)])
    reference = Reference(str(source))
    for key, parameter in reference.model.named_parameters():
        parameter.data = torch.tensor(widened[key])
    return [program, str(path), "--exact"], reference


def check(
    command: list[str], reference: Reference, name: str, backends: list[str]
) -> Iterator[bool]:
    for text in map(reference.spellable, [*AWKWARD, *random_texts(5)]):
        ids = run_ours(command, backends[0], text, 0).ids
        yield report(ids == reference.encode(text), f"{name}: tokens of {text[:12]!a}")
    for prompt in PROMPTS:
        theirs = reference.run(prompt)
        for backend in backends:
            ours = run_ours(command, backend, prompt, STEPS)
            yield compare(f"{name} on {backend}, {prompt[:12]!a}", ours, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/check-model", description=__doc__)
    parser.add_argument("program", help=argparse.SUPPRESS)
    parser.add_argument("--model", action="append", help="a name on Hugging Face, or a folder")
    parser.add_argument("--backend", action="append")
    options = parser.parse_args()
    backends = options.backend or ["cpu", "opencl"]
    verdicts: list[bool] = []
    for name in options.model or MODELS[Path(options.program).name]:
        with tempfile.TemporaryDirectory() as scratch:
            verdicts += check(*set_up(options.program, name, scratch), name, backends)
    print(f"{sum(verdicts)} of {len(verdicts)} comparisons hold")
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
