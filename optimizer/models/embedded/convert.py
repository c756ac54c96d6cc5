"""SmolLM2 or SmolLM3 safetensors to a Q4_0 GGUF, without torch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

FILES = [
    "config.json",
    "model*.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
]
_PRE_TOKENIZERS = {("llama", 49152): "smollm", ("smollm3", 128256): "llama-bpe"}
"""llama.cpp's name for how text is split, by architecture and vocabulary size. SmolLM3 has Llama 3's."""


def convert(folder: Path, target: Path) -> None:
    config = _json(folder / "config.json")
    if (config.get("model_type"), config.get("vocab_size")) not in _PRE_TOKENIZERS:
        raise ValueError(
            "it has no GGUF file, and only SmolLM2 and SmolLM3 can be converted; name a GGUF repository"
        )
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, folder, config)
    _add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _json(folder / "tokenizer.json")
    added = tokenizer["added_tokens"]
    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(vocabulary, key=vocabulary.get)
    # llama.cpp leaves control tokens out of a reply, where tags such as <tool_call> must stay.
    kinds = {t["content"]: gguf.TokenType["CONTROL" if t["special"] else "USER_DEFINED"] for t in added}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"], config["vocab_size"]])
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    template = _json(folder / "tokenizer_config.json").get("chat_template")
    writer.add_chat_template(template or (folder / "chat_template.jinja").read_text(encoding="utf-8"))


def _add_tensors(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for source, tensor in _tensors(folder):
        name = names.get_name(source, try_suffixes=(".weight",)) or source
        if count := heads.get(source.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs; these weights pair each head's two halves.
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            kind = gguf.GGMLQuantizationType["Q8_0" if name == "token_embd.weight" else "Q4_0"]
            writer.add_tensor(name, gguf.quants.quantize(tensor, kind), raw_dtype=kind)


def _tensors(folder: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    for shard in sorted(folder.glob("model*.safetensors")):
        with safe_open(shard, "numpy") as weights:
            for name in weights.keys():  # noqa: SIM118  (not a dict)
                yield name, weights.get_tensor(name).astype(np.float32)
