"""Downloads a Llama-style model and writes it as an 8-bit GGUF file.

Usage: to_gguf.py REPO REVISION OUTPUT

llama.cpp's own converter is not in its conda package, and needs PyTorch.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray


def tensors(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Reads a safetensors file of bfloat16, a type that numpy lacks."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, t in json.loads(data[8:start]).items():
        if name == "__metadata__":
            continue
        if t["dtype"] != "BF16":
            raise ValueError(f"{name} is {t['dtype']}, not BF16")
        first, last = t["data_offsets"]
        bits = np.frombuffer(data, "<u2", (last - first) // 2, start + first)
        yield name, (bits.astype("<u4") << 16).view("<f4").reshape(t["shape"])


def add_vocabulary(out: gguf.GGUFWriter, tokenizer: dict[str, Any]) -> None:
    vocab = tokenizer["model"]["vocab"]
    special = {t["content"] for t in tokenizer["added_tokens"]}
    tokens = sorted(vocab, key=vocab.get)
    kind = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([kind.CONTROL if t in special else kind.NORMAL for t in tokens])
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_add_bos_token(False)


def convert(config: dict[str, Any], tokenizer: dict[str, Any], weights: Path, output: str) -> None:
    layers = config["num_hidden_layers"]
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(output, "llama")
    out.add_block_count(layers)
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    add_vocabulary(out, tokenizer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for name, t in tensors(weights):
        if n := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, not halves
            t = t.reshape(n, 2, -1, t.shape[1]).swapaxes(1, 2).reshape(t.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if t.ndim == 2 else gguf.GGMLQuantizationType.F32
        target = names.get_name(name, try_suffixes=[".weight"])
        if target is None:
            raise ValueError(f"{name} is not a tensor of a Llama model")
        out.add_tensor(target, gguf.quantize(t, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def main(repo: str, revision: str, output: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        config, tokenizer, weights = (
            Path(hf_hub_download(repo, name, revision=revision, local_dir=folder))
            for name in ("config.json", "tokenizer.json", "model.safetensors")
        )
        convert(json.loads(config.read_bytes()), json.loads(tokenizer.read_bytes()), weights, output)


if __name__ == "__main__":
    main(*sys.argv[1:])
