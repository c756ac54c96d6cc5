"""What a server may leave in a reply's text that is no answer: the model's thinking, and its tool calls."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from optimizer.support.json_files import json_object

_THINKING_TAG = re.compile(r"<(/?)(?:\w+:)?(?:think|thinking|thought)>|\[(/?)THINK\]")
_CALL_TAG = re.compile(r"<tool_call>\s*")
_CALL_END = re.compile(r"\s*(?:</tool_call>)?\s*")
_FENCE = re.compile(r"(?m)^( *)(`{3,}|~{3,})([^`\n]*)$")


def split_thinking(text: str, prompt: str = "") -> tuple[str, str]:
    """The thinking and the answer. A template may have opened the thinking, and a limit may have ended it.

    A tag that the prompt shows is the caller's format, except for `<think>`, which models write unasked.
    """
    thoughts: list[str] = []
    answer, position, thinking, spoken_of = "", 0, False, False
    for tag in _THINKING_TAG.finditer(text):
        if (opening := tag[0].replace("/", "")) != "<think>" and opening in prompt:
            continue
        since, closes = text[position : tag.start()], bool(tag[1] or tag[2])
        before, after = answer + since, text[tag.end() :]
        line, rest_of_line = before.rpartition("\n")[2], after.partition("\n")[0]
        if thinking and closes:
            thoughts.append(since)
        elif thinking or _is_quoted(before, after):
            continue
        elif not closes and not line.strip():
            answer = before
        elif not closes:
            spoken_of = True
            continue
        elif line and (spoken_of or (line.endswith(" ") and rest_of_line.strip())):
            spoken_of = False
            continue  # A sentence that speaks of the tag.
        else:
            thoughts.append(before)
            answer = ""
        position, thinking = tag.end(), not closes
    if not position:
        return "", text
    rest = text[position:]
    thought = "\n".join([*thoughts, rest] if thinking else thoughts)
    return thought.strip(), (answer if thinking else answer + rest).strip()


def split_calls(text: str, tools: Sequence[dict[str, Any]]) -> tuple[str, list[tuple[str, str]]]:
    """The prose, and the name and arguments of each call that is plainly meant to be run.

    That is JSON in `<tool_call>` tags that end the reply, or a reply that is only a call of an offered tool.
    """
    whole = _as_call(json_object(text, strict=False))
    if whole and whole[0] in (tool["function"]["name"] for tool in tools):
        return "", [whole]
    if not (first := next(_call_tags(text), None)):
        return text, []
    calls, position = [], first.start()
    while tag := _CALL_TAG.match(text, position):
        try:
            written, position = json.JSONDecoder(strict=False).raw_decode(text, tag.end())
        except (ValueError, RecursionError):
            return text, []
        if not (call := _as_call(written)) or not (end := _CALL_END.match(text, position)):
            return text, []
        calls.append(call)
        position = end.end()
    return (text[: first.start()].strip(), calls) if position == len(text) else (text, [])


def holds_a_call(text: str, tools: Sequence[dict[str, Any]]) -> bool:
    """Each family of models has its own markup, but all name the tool and then an argument, as a key."""
    marks = list(_call_tags(text))
    for function in (tool["function"] for tool in tools):
        if keys := "|".join(map(re.escape, function["parameters"].get("properties") or ())):
            name = rf"(?<![a-zA-Z0-9_`]){re.escape(function['name'])}(?![.,;]? ?\w)"
            marks += re.finditer(rf"(?s){name}.{{0,80}}?(?:[\"'=<>](?:{keys})[\"'=<>:]|\((?:{keys})=)", text)
    return not all(_is_spoken_of(text[: mark.start()], text[mark.start() :]) for mark in marks)


def _call_tags(text: str) -> Iterator[re.Match[str]]:
    return (tag for tag in _CALL_TAG.finditer(text) if not _is_quoted(text[: tag.start()], text[tag.end() :]))


def _as_call(written: object) -> tuple[str, str] | None:
    if not isinstance(written, dict) or not isinstance(written.get("name"), str):
        return None
    arguments = written.get("arguments", written.get("parameters"))
    if isinstance(arguments, dict):
        return written["name"], json.dumps(arguments)
    return (written["name"], arguments) if isinstance(arguments, str) else None


def _is_spoken_of(before: str, onward: str) -> bool:
    """Whether it stands in a quotation or amid a sentence, where no model puts a call that it means."""
    line, rest = before.rpartition("\n")[2], onward.partition("\n")[0]
    return line.startswith(">") or bool(re.match(r"\W*\w+ ", line) and rest.rstrip().endswith("."))


def _is_quoted(before: str, after: str) -> bool:
    """Whether the place between the two is in a block of code, a quotation, inline code or a JSON string."""
    line, rest = before.rpartition("\n")[2], after.partition("\n")[0]
    if _is_fenced(before) or line.startswith(">") or (line.isspace() and len(line.expandtabs()) >= 4):
        return True
    line = re.sub(r"\\.|`{3,}", "", line)
    return any(line.count(quote) % 2 and quote in rest for quote in '"`')


def _is_fenced(before: str) -> bool:
    """A block may hold other fences. Only a bare one, no shorter and hardly more indented, closes it."""
    opening, depth = "", 0
    for indent, fence, label in _FENCE.findall(before):
        if not opening:
            opening, depth = fence, len(indent)
        elif fence.startswith(opening) and not label.strip() and len(indent) < depth + 4:
            opening = ""
    return bool(opening)
