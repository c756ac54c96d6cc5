"""Asking a small model for a program. Each style is a prompt of its own, so that their mistakes differ."""

from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel

from optimizer.errors import ModelError
from optimizer.loop.editors.programs.conditions import is_stated
from optimizer.loop.editors.programs.logic import code_in
from optimizer.loop.editors.programs.material import Material
from optimizer.models.failures import AccessError, TransientError
from optimizer.models.ledger import CallTag
from optimizer.models.model import Message
from optimizer.rollouts.run import Run
from optimizer.support.secrets import without_secrets
from optimizer.support.templates import render
from optimizer.support.text import clip, one_line
from optimizer.trajectory.names import suffix

STYLES = ("lines", "function", "script")
_LONGEST = 320
"""Tokens. A longer program from a small model is never right."""
_STOPS = ["\n```\n", "\n# Example", "\n# Test"]
_MOST_COLUMNS = 30


class Draft(BaseModel, frozen=True):
    style: str
    code: str


async def draft(run: Run, material: Material, number: int) -> Draft:
    """The first in each style is the likeliest, and later ones are samples."""
    name, style = material.instance.key(f"program-{number + 1}"), STYLES[number % len(STYLES)]
    model = run.resources.editor
    options: dict[str, Any] = {"temperature": 0} if model.default_temperature and number < len(STYLES) else {}
    options |= {"seed": run.seed_for(name), "max_tokens": _LONGEST, "stop": _STOPS}

    async def ask() -> Draft:
        messages = request(material, number, clip(run.manifest.feedback, run.profiles.editor.room))
        try:
            reply = await run.gateway.complete(model, messages, CallTag(name, "editor", "propose"), **options)
        except (AccessError, TransientError):
            raise
        except ModelError:
            return Draft(style=style, code="")
        return Draft(style=style, code=code_in(reply.text))

    return await run.folder.once(Draft, name, ask)


def request(material: Material, number: int, feedback: str) -> list[Message]:
    turn, style = divmod(number, len(STYLES))
    task, result = f"{material.task} {feedback}".strip(), material.result or ""
    for source in material.sources:
        # Told of a log or a workbook, a small model parses the file instead of using the table.
        if suffix(source) != ".csv":
            stem = PurePosixPath(source).stem.lower()
            task = task.replace(source, f"{stem}.csv" if stem in material.tables else "the data")
    tables = _described(material, brief=turn % 2 == 1)
    prompt = render(f"loop/prompts/program_{STYLES[style]}", task=task, tables=tables, result=result)
    example = render("loop/prompts/program_example", several=len(tables) > 1).split("\n---\n")
    turns = zip(("system", "user", "assistant"), example, strict=True) if STYLES[style] == "lines" else ()
    return [{"role": role, "content": text} for role, text in (*turns, ("user", prompt))]


def _described(material: Material, *, brief: bool) -> dict[str, dict[str, str]]:
    """A brief one leaves out the text columns that nothing in the task points to."""
    labels = [label for outline in material.tables.values() for label in outline]

    def matters(label: str, column: dict[str, Any]) -> bool:
        words = [label, *label.split("_"), *column.get("values", ())]
        named = any(is_stated(word, material.task) for word in words if len(word) > 2)
        return named or column["kind"] == "number" or labels.count(label) > 1 or label.startswith("field")

    def about(column: dict[str, Any], example: object) -> str:
        if "values" in column:
            return ", ".join(repr(one_line(without_secrets(value), 40)) for value in column["values"])
        return (
            "a number"
            if column["kind"] == "number"
            else f"such as {one_line(without_secrets(repr(example)), 100)}"
        )

    described = {}
    for name, outline in material.tables.items():
        wanted = [label for label in outline if brief and matters(label, outline[label])] or list(outline)
        cells = material.examples[name]
        described[name] = {label: about(outline[label], cells[label]) for label in wanted[:_MOST_COLUMNS]}
    return described
