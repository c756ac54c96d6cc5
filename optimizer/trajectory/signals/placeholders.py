"""Blanks that the agent left in place of content."""

import re
from collections.abc import Iterator

from optimizer.support.text import listed
from optimizer.trajectory.names import is_document
from optimizer.trajectory.signals.run import ANSWER, Run
from optimizer.trajectory.types import Signal

CHARS_PER_BLANK = 2000
"""A long document with the odd blank, such as the date under a signature, is still a finished one."""

_FIELD = "name|date|address|amount|number|title|email|phone|total|value|company|recipient|here"
_BLANK = re.compile(
    r"\[(?:insert|your|enter|todo|placeholder)\b[^\[\]\n]{0,60}\](?![(\[])"
    rf"|(?<![\w\]])\[(?:[a-z'’]+[ _]){{0,3}}(?:{_FIELD})\](?![(\[:])"
    r"|<(?:insert|your)[ _][a-z _]{1,40}>"
    r"|(?<![\w\\}^/])\{\{? ?[a-z_]{3,}(?:\[[^\]\n]{1,30}\]|\.\w+)?(?::[,.\d]+f)? ?\}\}?"
    r"|lorem ipsum|\b(?:text|content|summary|answer|result)s? goes? here\b"
    r"|(?-i:\A\W{0,9}(?:TODO|TBD)\W*\Z|\$X{2,}(?:[,.]X+)*\b|\$X[,.]X+\b)",
    re.IGNORECASE,
)
_SIGNATURE = re.compile(r"(?im)^\W{0,2}\[your [\w ]{1,30}\]\W{0,2}$(?=[\s\S]{0,200}\Z)")
_FINISHED_LETTER = 400
_STUB = re.compile(r"(?:#|//)\s*(?:your code (?:goes )?here|\.\.\. ?rest of (?:the )?code)", re.IGNORECASE)
_CODE_SPAN = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_WANTS_BLANKS = re.compile(
    r"\b(?:(?:an?|reusable|blank|new) (?:[\w-]+ ){0,3}(?:template|form|skeleton|outline|boilerplate)\b"
    r"|templates|mail[ -]merge|redact|anonymi[sz]|pseudonym|mask"
    r"|(?:use|with|leave|keep|insert|add|as|in) (?:(?!no )\w+ ){0,2}(?:placeholder|bracket))",
    re.IGNORECASE,
)


def _unsigned(text: str) -> str:
    """Only the sender can sign a finished letter, and a made-up name would be worse than a blank."""
    return _SIGNATURE.sub("", text) if len(text) >= _FINISHED_LETTER else text


def placeholders(run: Run) -> Iterator[Signal]:
    if _WANTS_BLANKS.search(run.task):
        return
    for path in run.results:
        text = run.text(path) or ""
        # A reply that had nothing to draw on cannot know the user's name.
        if "template" in path.lower() or (path == ANSWER and not run.inputs.names):
            continue
        blanks = (
            _BLANK.findall(_CODE_SPAN.sub("", _unsigned(text))) if is_document(path) else _STUB.findall(text)
        )
        if not blanks:
            continue
        given = [run.task, run.inputs.text(path) or "", *run.input_texts()]
        if not run.files:
            given += [act.call.output for act in run.acts[: run.last_write(path)]]
        given = [source.casefold() for source in given]
        own = {b for b in set(blanks[:200]) if not any(b.strip().casefold() in source for source in given)}
        left = [blank.strip() for blank in blanks if blank in own]
        if left and len(left) >= len(text) // CHARS_PER_BLANK:
            detail = f"{path} still holds {listed(list(dict.fromkeys(left)))}"
            yield Signal(kind="placeholder", step=run.step_of(path), detail=detail)
