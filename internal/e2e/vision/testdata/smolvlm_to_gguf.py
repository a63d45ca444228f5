"""Downloads SmolVLM and writes model.gguf and mmproj.gguf, for llama-server.

Usage: smolvlm_to_gguf.py REPO REVISION FOLDER

It needs the agent tests' to_gguf.py on PYTHONPATH.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import gguf
from huggingface_hub import hf_hub_download
from to_gguf import add_vocabulary, tensors

# The server hands the template each message as one string, with markers for its images.
TEMPLATE = (
    "<|im_start|>{% for m in messages %}{{ m['role'] | capitalize }}: {{ m['content'] }}"
    "<end_of_utterance>\n{% endfor %}{% if add_generation_prompt %}Assistant:{% endif %}"
)


def text_model(config: dict[str, Any], tokenizer: dict[str, Any], path: Path) -> gguf.GGUFWriter:
    vocab = tokenizer["model"]["vocab"]
    vocab |= {t["content"]: t["id"] for t in tokenizer["added_tokens"]}
    tokenizer["model"]["merges"] = [" ".join(pair) for pair in tokenizer["model"]["merges"]]
    out = gguf.GGUFWriter(path, "llama")
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(vocab["<end_of_utterance>"])
    out.add_chat_template(TEMPLATE)
    add_vocabulary(out, tokenizer)
    return out


def projector(config: dict[str, Any], path: Path) -> gguf.GGUFWriter:
    vision = config["vision_config"]
    out = gguf.GGUFWriter(path, "clip")
    out.add_clip_has_vision_encoder(True)
    out.add_clip_projector_type("idefics3")
    out.add_vision_projection_dim(config["text_config"]["hidden_size"])
    out.add_vision_projector_scale_factor(config["scale_factor"])
    out.add_vision_image_size(vision["image_size"])
    # An image is not cut into tiles: the model's own setting makes up to 16, each at many seconds.
    out.add_vision_preproc_image_size(0)
    out.add_vision_patch_size(vision["patch_size"])
    out.add_vision_embedding_length(vision["hidden_size"])
    out.add_vision_feed_forward_length(vision["intermediate_size"])
    out.add_vision_block_count(vision["num_hidden_layers"])
    out.add_vision_head_count(vision["num_attention_heads"])
    out.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    out.add_vision_image_mean([0.5] * 3)
    out.add_vision_image_std([0.5] * 3)
    out.add_vision_use_gelu(True)
    return out


def convert(config: dict[str, Any], tokenizer: dict[str, Any], weights: Path, folder: Path) -> None:
    llama = config["text_config"]
    text = text_model(llama, tokenizer, folder / "model.gguf")
    eyes = projector(config, folder / "mmproj.gguf")
    text_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, llama["num_hidden_layers"])
    eyes_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, config["vision_config"]["num_hidden_layers"])
    heads = {"q_proj": llama["num_attention_heads"], "k_proj": llama["num_key_value_heads"]}
    kinds = gguf.GGMLQuantizationType
    for name, t in tensors(weights):
        out, names = eyes, eyes_names
        if not name.startswith(("model.vision_model", "model.connector")):
            out, names, name = text, text_names, name.replace("text_model.", "")
            if n := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, not halves
                t = t.reshape(n, 2, -1, t.shape[1]).swapaxes(1, 2).reshape(t.shape)
        target = names.get_name(name, try_suffixes=[".weight", ".bias"])
        if target is None:
            raise ValueError(f"{name} is not a tensor of SmolVLM")
        kind = kinds.Q8_0 if t.ndim == 2 and "position" not in name else kinds.F32
        out.add_tensor(target, gguf.quantize(t, kind), raw_dtype=kind)
    for out in text, eyes:
        out.write_header_to_file()
        out.write_kv_data_to_file()
        out.write_tensors_to_file()
        out.close()


def main(repo: str, revision: str, output: str) -> None:
    Path(output).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        config, tokenizer, weights = (
            Path(hf_hub_download(repo, name, revision=revision, local_dir=folder))
            for name in ("config.json", "tokenizer.json", "model.safetensors")
        )
        convert(json.loads(config.read_bytes()), json.loads(tokenizer.read_bytes()), weights, Path(output))


if __name__ == "__main__":
    main(*sys.argv[1:])
