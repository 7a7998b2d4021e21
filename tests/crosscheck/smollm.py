"""Writes Hugging Face's SmolLM2 as a GGUF file, for the comparisons and the benchmarks."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download(name: str = NAME) -> Path:
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(name, allow_patterns=["*.json", "*.txt", "model.safetensors"]))


def add_sizes(writer: Any, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])


def add_tokeniser(writer: Any, folder: Path, config: dict[str, Any]) -> None:
    import gguf

    described = json.loads((folder / "tokenizer.json").read_text())
    numbers, merges = described["model"]["vocab"], described["model"]["merges"]
    special = {token["content"] for token in described["added_tokens"]}
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def finish(writer: Any) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write(folder: Path, path: Path, type_of: Callable[[int], str]) -> dict[str, Any]:
    """`type_of` names the type of each matrix, by its number. Returns the weights as the file has
    them, widened, by Hugging Face's names."""
    import gguf
    from safetensors.torch import load_file

    config = json.loads((folder / "config.json").read_text())
    size = config["hidden_size"] // config["num_attention_heads"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(path, "llama")
    add_sizes(writer, config)
    add_tokeniser(writer, folder, config)
    widened = {}
    for number, (name, tensor) in enumerate(load_file(folder / "model.safetensors").items()):
        kind = gguf.GGMLQuantizationType[type_of(number) if tensor.ndim == 2 else "F32"]
        kept = gguf.quantize(tensor.float().numpy(), kind)
        widened[name] = gguf.dequantize(kept, kind)
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # GGUF rotates neighbouring pairs
            kept = kept.reshape(-1, 2, size // 2, kept.shape[1]).swapaxes(1, 2).reshape(kept.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), kept, raw_dtype=kind)
    finish(writer)
    return widened
