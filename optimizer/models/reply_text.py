"""What a server may leave in a reply's text that is no answer: the model's thinking, and its tool calls."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from optimizer.support.json_files import json_object

_THINKING_TAG = re.compile(r"<(/?)(?:\w+:)?(?:think|thinking|thought)>|\[(/?)THINK\]")
_CALL_TAG = re.compile(r"<tool_call>\s*")


def split_thinking(text: str) -> tuple[str, str]:
    """The thinking and the answer. A template may have opened the thinking, and a limit may have ended it."""
    thoughts: list[str] = []
    answer, position, thinking = "", 0, False
    for tag in _THINKING_TAG.finditer(text):
        since, closes = text[position : tag.start()], bool(tag[1] or tag[2])
        before = answer + since
        if thinking and closes:
            thoughts.append(since)
        elif thinking or _is_quoted(before):
            continue
        elif closes and not (before.endswith(" ") and text.startswith(" ", tag.end())):
            thoughts.append(before)
            answer = ""
        elif not closes and not before.rpartition("\n")[2].strip():
            answer = before
        else:
            continue  # A sentence that speaks of the tag.
        position, thinking = tag.end(), not closes
    if not position:
        return "", text
    rest = text[position:]
    thought = "\n".join([*thoughts, rest] if thinking else thoughts)
    return thought.strip(), (answer if thinking else answer + rest).strip()


def split_calls(text: str, tools: Sequence[dict[str, Any]]) -> tuple[str, list[tuple[str, str]]]:
    """The prose, and the name and arguments of each call that is plainly meant to be run.

    That is JSON after a `<tool_call>` tag, or a reply that is nothing but one call of an offered tool.
    """
    whole = _as_call(json_object(text, strict=False))
    if whole and whole[0] in (tool["function"]["name"] for tool in tools):
        return "", [whole]
    tags, calls, end = [], [], 0
    for tag in _call_tags(text):
        if tag.start() < end:
            continue
        try:
            written, end = json.JSONDecoder(strict=False).raw_decode(text, tag.end())
        except (ValueError, RecursionError):
            return text, []
        if not (call := _as_call(written)):
            return text, []
        tags.append(tag)
        calls.append(call)
    return (text[: tags[0].start()].strip(), calls) if calls else (text, [])


def holds_a_call(text: str, tools: Sequence[dict[str, Any]]) -> bool:
    """Each family of models has its own markup, but all name the tool and then an argument, as a key."""
    for function in (tool["function"] for tool in tools):
        arguments = "|".join(map(re.escape, function["parameters"].get("properties") or ()))
        name = rf"(?<![a-zA-Z0-9_`]){re.escape(function['name'])}(?![.,;]? ?\w)"
        if arguments and re.search(rf"(?s){name}.{{0,80}}?[\"'=<>(](?:{arguments})[\"'=<>:]", text):
            return True
    return any(_call_tags(text))


def _call_tags(text: str) -> Iterator[re.Match[str]]:
    return (tag for tag in _CALL_TAG.finditer(text) if not _is_quoted(text[: tag.start()]))


def _as_call(written: object) -> tuple[str, str] | None:
    if not isinstance(written, dict) or not isinstance(written.get("name"), str):
        return None
    arguments = written.get("arguments", written.get("parameters"))
    if isinstance(arguments, dict):
        return written["name"], json.dumps(arguments)
    return (written["name"], arguments) if isinstance(arguments, str) else None


def _is_quoted(before: str) -> bool:
    """Whether what follows stands in a fenced block, in inline code or in a JSON string."""
    line = re.sub(r"\\.", "", before.rpartition("\n")[2])
    in_block = len(re.findall(r"(?m)^ *```", before)) % 2 == 1
    return in_block or line.count('"') % 2 == 1 or re.sub("`{3,}", "", line).count("`") % 2 == 1
