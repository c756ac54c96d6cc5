"""The always-on files as one marked block in AGENTS.md or CLAUDE.md, beside the user's own text."""

import re
from collections.abc import Iterator

from harness_components.harness import ALWAYS_ON, Harness, HarnessError
from harness_components.skills import script_summary
from harness_components.tools import HOST, own_first, typed_tools

BEGIN = "<!-- harnessopt:begin v1 (the next export replaces this block) -->"
END = "<!-- harnessopt:end -->"
_BLOCK = re.compile(rf"<!-- harnessopt:begin\b[^\n]*\n(.*?){END}\n?", re.DOTALL)
_MARK = re.compile(r"<!-- harnessopt:(?:begin|end)\b[^\n]*")
_SECTION = re.compile(r"^<!-- harnessopt:(\S+) -->\n", re.MULTILINE)
_FENCE = re.compile(r"^\s*(?:```|~~~)", re.MULTILINE)


def sections(harness: Harness, known: str = "") -> dict[str, str]:
    """The text for each always-on file, less what `known` says already, and the lists of code."""
    texts = {path: without(harness.files.get(path, ""), known) for path in ALWAYS_ON}
    tools = typed_tools(harness)
    scripts = {
        f"scripts/{name}.py": script_summary(code)
        for name, code in harness.of_kind("script").items()
        if name not in tools or tools[name].has_command_line
    }
    texts["scripts"] = _commands("Scripts that you can run:", scripts)
    heading = "Tools made for this work. Call one as a tool if you have it, or else from a shell:"
    usages = {f"{HOST} {tool.usage}": " ".join(tool.description.split()) for tool in tools.values()}
    texts["typed-tools"] = _commands(heading, usages)
    if first := " or ".join(own_first(harness)):
        texts["typed-tools"] += f"\n\nWhere {first} fits the task, call it before any other tool."
    return {name: text for name, text in texts.items() if text}


def _commands(heading: str, summaries: dict[str, str]) -> str:
    lines = [f"- `python .harness/{command}` {summary}".rstrip() for command, summary in summaries.items()]
    return "\n".join([heading, *lines]) if lines else ""


def block(harness: Harness, known: str = "") -> str:
    parts = [
        f"<!-- harnessopt:{name} -->\n{_MARK.sub('', text)}\n"
        for name, text in sections(harness, known).items()
    ]
    return "\n".join([BEGIN, *parts, f"{END}\n"]) if parts else ""


def with_block(page: str, new_block: str) -> str:
    """The page with this block in place of an earlier one, or else at its end."""
    if earlier := _find(page):
        before, after = page[: earlier.start()], page[earlier.end() :]
        return before + new_block + after if new_block or after else before.removesuffix("\n")
    if not page or not new_block:
        return page or new_block
    return page.removesuffix("\n") + "\n\n" + new_block


def split(page: str) -> tuple[str, dict[str, str]]:
    """The user's own text, and the always-on files of an earlier export."""
    earlier = _find(page)
    pieces = _SECTION.split(earlier[1]) if earlier else []
    named = zip(pieces[1::2], pieces[2::2], strict=True)
    return _BLOCK.sub("", page), {name: text.strip() for name, text in named if name in ALWAYS_ON}


def without(text: str, known: str) -> str:
    """The paragraphs of `text` that are not to be found in `known`, however they are wrapped."""
    haystack = _spaced(known)
    return "\n\n".join(part for part in _paragraphs(text) if _spaced(part) not in haystack)


def _find(page: str) -> re.Match[str] | None:
    found = _BLOCK.search(page)
    if len(_MARK.findall(page)) != (2 if found else 0):
        raise HarnessError("it must hold one harnessopt:begin line and then one harnessopt:end line, or none")
    return found


def _spaced(text: str) -> str:
    return f" {' '.join(text.split())} "


def _paragraphs(text: str) -> Iterator[str]:
    """A fenced block stays whole."""
    held = ""
    for part in text.split("\n\n"):
        held = f"{held}\n\n{part}" if held else part
        if len(_FENCE.findall(held)) % 2 == 0:
            if held.strip():
                yield held.strip("\n")
            held = ""
    if held:
        yield held.strip("\n")
