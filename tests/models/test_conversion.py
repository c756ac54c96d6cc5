"""A made-up SmolLM3 of a few megabytes, converted and then served by the real llama.cpp."""

import asyncio
import json

import httpx
import pytest

from optimizer.models.connect import Models
from optimizer.models.embedded import launch
from optimizer.models.model import ModelSettings, function_tool

if not launch.installed():
    pytest.skip("needs the `local` extra", allow_module_level=True)

import gguf
import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

from optimizer.models.embedded import weights
from optimizer.models.embedded.convert import convert

VOCABULARY, WIDTH, LAYERS = 128256, 32, 4
ADDED = {"<|im_start|>": True, "<|im_end|>": True, "<tool_call>": False}
FIRST_ADDED = VOCABULARY - len(ADDED)
CONFIG = {
    "model_type": "smollm3",
    "vocab_size": VOCABULARY,
    "max_position_embeddings": 8192,
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "rope_theta": 5e6,
    "rms_norm_eps": 1e-6,
    "bos_token_id": FIRST_ADDED,
    "eos_token_id": FIRST_ADDED + 1,
}
LAYER = {
    **dict.fromkeys(["input_layernorm", "post_attention_layernorm"], (WIDTH,)),
    **dict.fromkeys(["self_attn.q_proj", "self_attn.o_proj"], (WIDTH, WIDTH)),
    **dict.fromkeys(["self_attn.k_proj", "self_attn.v_proj"], (WIDTH // 2, WIDTH)),
    **dict.fromkeys(["mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"], (WIDTH, WIDTH)),
}


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smollm3")
    tokens = [*gguf.vocab.bytes_to_unicode().values(), "ab", "xyz"]
    tokens += [f"unused{number}" for number in range(len(tokens), FIRST_ADDED)]
    tokenizer = {
        "model": {"vocab": {token: id for id, token in enumerate(tokens)}, "merges": [["a", "b"]]},
        "added_tokens": [
            {"id": id, "content": token, "special": special}
            for id, (token, special) in enumerate(ADDED.items(), FIRST_ADDED)
        ],
    }
    for name, content in {"config": CONFIG, "tokenizer": tokenizer, "tokenizer_config": {}}.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    (folder / "chat_template.jinja").write_text("the makers' template")
    shards = [
        {"embed_tokens": (VOCABULARY, WIDTH), "norm": (WIDTH,)},
        {f"layers.{layer}.{name}": shape for layer in range(LAYERS) for name, shape in LAYER.items()},
    ]
    random = np.random.default_rng(0)
    for number, shapes in enumerate(shards, start=1):
        tensors = {
            f"model.{n}.weight": random.random(s).astype(ml_dtypes.bfloat16) for n, s in shapes.items()
        }
        save_file(tensors, folder / f"model-{number:05}-of-00002.safetensors")
    convert(folder, folder / "model.gguf")
    return folder / "model.gguf"


@pytest.fixture
def post(converted, monkeypatch):
    monkeypatch.setattr(weights, "fetch", lambda source: converted)

    async def send(requests, **settings):
        async with Models() as models:
            model = await models.connect("local:HuggingFaceTB/SmolLM3-3B", ModelSettings(**settings))
            async with httpx.AsyncClient(
                base_url=model.settings.api_base.removesuffix("v1"),
                headers={"Authorization": f"Bearer {model.api_key.get_secret_value()}"},
                timeout=60,
                trust_env=False,
            ) as client:
                return [(await client.post(path, json=body)).json() for path, body in requests]

    return lambda *requests, **settings: asyncio.run(send(requests, **settings))


def test_sharded_weights_and_added_tokens_load_in_llama_cpp(post):
    split, written = post(
        ("tokenize", {"content": "ab<tool_call>xyz<|im_end|>", "add_special": True}),
        ("completion", {"prompt": "ab", "n_predict": 2, "logit_bias": [[FIRST_ADDED + 2, 1000]]}),
    )
    # No merge makes "xyz": this tokenizer takes a word whole if the vocabulary has it.
    assert split["tokens"] == [256, FIRST_ADDED + 2, 257, FIRST_ADDED + 1]
    assert written["content"] == "<tool_call>" * 2


def test_the_prompt_keeps_the_system_message_and_earlier_calls_and_has_no_date(post):
    call = {"id": "1", "type": "function", "function": {"name": "bash", "arguments": '{"command": "ls"}'}}
    messages = [
        {"role": "system", "content": "Notes are in docs/thinking."},
        {"role": "user", "content": "List them."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "a.txt"},
    ]
    [shown] = post(("apply-template", {"messages": messages, "tools": [function_tool("bash", "", None)]}))
    assert shown["prompt"].startswith(
        "<|im_start|>system\n## Metadata\n\nKnowledge Cutoff Date: June 2025\nReasoning Mode: /no_think\n\n"
        "## Custom Instructions\n\nNotes are in docs/thinking.\n\n### Tools"
    )
    assert shown["prompt"].endswith(
        '<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call><|im_end|>\n'
        "<|im_start|>user\na.txt<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n"
    )


def test_a_reasoning_effort_turns_thinking_on(post):
    why = {"role": "user", "content": "Why?"}
    messages = [why, {"role": "assistant", "content": "So.", "reasoning_content": "Hm."}, why]
    [shown] = post(("apply-template", {"messages": messages}), reasoning_effort="low")
    assert "assistant\n<think>\nHm.\n</think>\nSo.<|im_end|>" in shown["prompt"]
    assert "Reasoning Mode: /think\n" in shown["prompt"] and shown["prompt"].endswith("assistant\n")


def test_another_architecture_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(CONFIG | {"model_type": "llama"}))
    with pytest.raises(ValueError, match="name a GGUF repository"):
        convert(tmp_path, tmp_path / "model.gguf")
    assert not (tmp_path / "model.gguf").exists()
