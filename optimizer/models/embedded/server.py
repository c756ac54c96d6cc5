"""The server process. It reads its settings from standard input, and ends when that closes."""

import json
import os
import sys

import xllamacpp


def serve() -> None:
    settings = json.loads(sys.stdin.readline())
    params = xllamacpp.CommonParams()
    params.model.path = settings["weights"]
    params.n_ctx = settings["context_window"]
    params.api_keys = [settings["key"]]
    params.hostnames = ["127.0.0.1"]
    if "template" in settings:
        params.chat_template = settings["template"]
        params.enable_reasoning = int(settings["thinks"])
    params.ui = False
    params.warmup = False
    # One slot keeps replies repeatable; the prompt cache lets rollouts take turns in it cheaply.
    params.n_parallel = 1
    params.cache_ram_mib = 2048
    # On a CPU, flash attention slows long contexts; and an agent copies much, which n-gram drafts speed up.
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    serve()
