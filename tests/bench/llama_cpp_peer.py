"""llama.cpp, through the C interface that llama-cpp-python builds for this processor."""

import ctypes
import logging
import os
import random
from pathlib import Path
from typing import Any

from spec import Call


def library() -> Any:
    import llama_cpp

    logging.getLogger("llama-cpp-python").setLevel(logging.ERROR)
    llama_cpp.llama_backend_init()
    return llama_cpp


class Context:
    def __init__(self, path: Path, capacity: int, flash: int = 0) -> None:
        self.api = api = library()
        model = api.llama_model_load_from_file(bytes(path), api.llama_model_default_params())
        if not model:
            raise RuntimeError(f"llama.cpp cannot load {path}")
        options = api.llama_context_default_params()
        options.n_ctx = options.n_batch = capacity
        options.n_threads = options.n_threads_batch = int(os.environ.get("GPUMAT_THREADS", "1"))
        options.flash_attn_type = flash
        self.context = api.llama_init_from_model(model, options)
        self.vocabulary = api.llama_vocab_n_tokens(api.llama_model_get_vocab(model))

    def decode(self, batch: Any) -> None:
        if self.api.llama_decode(self.context, batch) != 0:
            raise RuntimeError("llama_decode failed")
        self.api.llama_synchronize(self.context)

    def reader(self, first: int, count: int) -> Call:
        """A call that reads random tokens from a position on, and scores the last."""
        tokens = (ctypes.c_int32 * count)(*random.choices(range(self.vocabulary), k=count))
        memory = self.api.llama_get_memory(self.context)

        def read() -> None:
            self.api.llama_memory_seq_rm(memory, 0, first, -1)
            self.decode(self.api.llama_batch_get_one(tokens, count))

        return read

    def logits(self, tokens: list[int]) -> Any:
        import numpy

        batch = self.api.llama_batch_init(len(tokens), 0, 1)
        batch.n_tokens = len(tokens)
        for i, token in enumerate(tokens):
            batch.token[i], batch.pos[i], batch.logits[i] = token, i, True
            batch.n_seq_id[i], batch.seq_id[i][0] = 1, 0
        self.decode(batch)
        scores = self.api.llama_get_logits(self.context)
        return numpy.ctypeslib.as_array(scores, (len(tokens), self.vocabulary)).copy()


def step(path: Path, depth: int, flash: int) -> Call:
    context = Context(path, depth + 1, flash)
    context.reader(0, depth)()
    return context.reader(depth, 1)


def prompt(path: Path, count: int, flash: int) -> Call:
    return Context(path, count, flash).reader(0, count)


def quantise(source: Path, target: Path, mixture: str) -> None:
    api = library()
    options = api.llama_model_quantize_default_params()
    options.ftype = getattr(api, f"LLAMA_FTYPE_MOSTLY_{mixture}")
    if api.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(options)) != 0:
        raise RuntimeError(f"llama.cpp cannot quantise {source}")
