"""Edits: named changes to a harness that can be applied alone or together."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel

from harness_components.harness import ALWAYS_ON, Harness, HarnessError, kind_of

Scope = Literal["behavior", "domain"]
SCOPES: tuple[Scope, ...] = ("behavior", "domain")


def slug(name: str) -> str:
    """A name that is safe as a folder's, whoever wrote it."""
    return re.sub(r"[^\w-]+", "-", name)[:80].strip("-") or "edit"


class Edit(BaseModel, frozen=True):
    name: Annotated[str, AfterValidator(slug)]
    description: str = ""
    """The method, in words that hold for other tasks too."""
    files: dict[str, str | None] = {}
    """Text for an always-on file is a paragraph to append; other text is the whole file; None deletes."""
    removes: dict[str, str] = {}
    """A passage to take out of a file."""
    scope: Scope = "behavior"
    origin: Literal["editor", "stock", "case"] = "editor"
    step: int | None = None
    """The step of the reference run that prompted the edit."""
    fault: str = ""
    prediction: str = ""
    signals: tuple[str, ...] = ()
    """The kinds of signal that the edit should silence."""

    @property
    def added(self) -> dict[str, str]:
        return {path: text for path, text in self.files.items() if text is not None}

    def undone(self) -> "Edit":
        """The edit that takes this one's additions out again."""
        return self.model_copy(
            update={
                "name": f"drop-{self.name}",
                "files": {path: None for path in self.added if path not in ALWAYS_ON},
                "removes": {path: text for path, text in self.added.items() if path in ALWAYS_ON},
                "signals": (),
            }
        )


def apply(harness: Harness, edits: Iterable[Edit]) -> Harness:
    for edit in edits:
        harness = _apply_one(harness, edit)
    return harness


def _apply_one(harness: Harness, edit: Edit) -> Harness:
    for path in (*edit.files, *edit.removes):
        if kind_of(path) is None:
            raise HarnessError(f"{path} is not the path of a harness component")
    for path, passage in edit.removes.items():
        harness = harness.with_files({path: _without(passage.strip(), harness.files.get(path, ""), path)})
    for path, text in edit.files.items():
        if text is not None and path in ALWAYS_ON:
            current = harness.files.get(path, "")
            is_there = not text.strip() or _as_lines(text, current)
            text = (current or None) if is_there else _paragraphs(current, text)
        harness = harness.with_files({path: text})
    return harness


def _without(passage: str, text: str, path: str) -> str | None:
    if not passage or passage not in text:
        raise HarnessError(f"{path} does not hold the passage to remove")
    whole = _as_lines(passage, text)
    start = whole.start(1) if whole else text.index(passage)
    before, after = text[:start], text[start + len(passage) :]
    if path in ALWAYS_ON:
        return _paragraphs(before, after)
    # Elsewhere indentation carries meaning, so the neighbouring lines stay as they are.
    rest = text[: whole.start()] + text[whole.end() + 1 :] if whole else before + after
    return rest if rest.strip() else None


def _as_lines(passage: str, text: str) -> re.Match[str] | None:
    """Where the passage stands by itself, and not inside a sentence that may say the opposite."""
    return re.search(rf"^[ \t]*({re.escape(passage.strip())})[ \t\r]*$", text, re.MULTILINE)


def _paragraphs(*parts: str) -> str | None:
    text = "\n\n".join(part.strip() for part in parts if part.strip())
    return text + "\n" if text else None


def conflicts(edits: Sequence[Edit]) -> list[tuple[Edit, Edit, str]]:
    """Pairs of edits that cannot both stand, each with the file that they disagree on."""
    return [
        (first, second, path)
        for first, second in combinations(edits, 2)
        for path in sorted({*first.files, *first.removes} & {*second.files, *second.removes})
        if _disagree(first, second, path)
    ]


def _disagree(first: Edit, second: Edit, path: str) -> bool:
    if path not in ALWAYS_ON:
        return first.files.get(path) != second.files.get(path)
    deletes = any(edit.files.get(path, "") is None for edit in (first, second))
    return deletes or (path in first.removes and path in second.removes)
