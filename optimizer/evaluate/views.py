"""Inputs and deliverables as the text that a model is shown, within the room that it has."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from office_tasks.documents import DocumentError, preview, read_text
from office_tasks.task import Task
from optimizer.sandbox.workspace import file_names
from optimizer.support.secrets import without_secrets
from optimizer.support.text import clip, listed
from optimizer.trajectory import calls
from optimizer.trajectory.differences import file_difference
from optimizer.trajectory.files import Folder, source_of
from optimizer.trajectory.names import base_name, suffix
from optimizer.trajectory.types import Rollout

_MOST_FILES = 40
_MANY = 5
_LEAST_CHARS = 200
_LONGEST_PREVIEW = 900
"""The start of a long file shows its shape. More of it is seldom the part that matters."""


@dataclass(frozen=True)
class Rivals:
    """Two rollouts' work, with what they have in common said once."""

    first: str
    second: str
    shared: str
    differences: str
    """From the first to the second, for files too long or too opaque to be shown apart."""


def inputs_text(task: Task, limit: int) -> str:
    """Short files are shown whole, and long ones by their start."""
    if not task.inputs:
        return ""
    names = sorted(file_names(task.inputs), key=lambda name: base_name(name) not in task.instruction)
    texts = {name: _read(task.inputs / name, limit + 1, whole=True) for name in names[: _files_for(limit)]}
    if sum(map(len, texts.values())) > limit:
        texts = {
            name: texts.get(name) or _read(task.inputs / name, limit + 1, whole=True)
            for name in _samples(names)[: _files_for(limit)]
        }
    shown = list(texts)
    for index, name in enumerate(sorted(shown, key=lambda name: len(texts[name]))):
        share = limit // (len(shown) - index)
        if len(texts[name]) > share:
            is_bulk = len(texts[name]) > limit // 2 and "|" in texts[name][:share]
            texts[name] = _read(task.inputs / name, min(share, 2 * _LONGEST_PREVIEW) if is_bulk else share)
        limit -= min(len(texts[name]), share)
    return _joined(texts, [name for name in names if name not in texts])


def work_text(task: Task, rollout: Rollout, limit: int) -> str:
    """New files, the changes to inputs, and what was deleted."""
    names = rollout.deliverables[: _files_for(limit)]
    inputs, files = Folder(task.inputs), Folder(rollout.files)
    texts = {name: _change(name, inputs, files, rollout, limit // len(names)) for name in names}
    return _joined(texts, rollout.deliverables[len(names) :], rollout.deleted) or "(nothing)"


def rivals_text(task: Task, first: Rollout, second: Rollout, limit: int) -> Rivals:
    inputs, one, other = Folder(task.inputs), Folder(first.files), Folder(second.files)
    names = list(dict.fromkeys([*first.deliverables, *second.deliverables]))
    both = {name: (a, b) for name in names if (a := one.path(name)) and (b := other.path(name))}
    share = max(limit // max(len(names), 1), _LEAST_CHARS)
    differences = {name: file_difference(*both[name], share).text for name in both}
    same = [name for name in names if name in both and not differences[name]]
    apart = [name for name in names if name not in same]
    shown = apart[: _files_for(limit)]
    share = limit // max(len(shown), 1)
    sides: tuple[dict[str, str], dict[str, str]] = {}, {}
    between = {}
    for name in shown:
        makers = [
            (side, rollout, files)
            for side, rollout, files in zip(sides, (first, second), (one, other), strict=True)
            if name in rollout.deliverables
        ]
        views = [_change(name, inputs, files, rollout, 2 * share) for _, rollout, files in makers]
        length = sum(map(len, views))
        if name in both:
            is_shorter = length > max(_LONGEST_PREVIEW, 3 * len(differences[name]))
            if is_shorter or length > 2 * share or len(set(views)) < len(views) or one.text(name) is None:
                between[name] = file_difference(*both[name], share).text
                views = [
                    _change(name, inputs, files, rollout, min(share // 4, 2000))
                    for _, rollout, files in makers
                ]
        for (side, _, _), view in zip(makers, views, strict=True):
            side[name] = view
    common = {name: _change(name, inputs, one, first, limit // 4) for name in same[:4]}
    return Rivals(
        first=_joined(sides[0], apart[len(shown) :], first.deleted) or "(nothing of its own)",
        second=_joined(sides[1], apart[len(shown) :], second.deleted) or "(nothing of its own)",
        shared=_joined({name: clip(text, limit // 4) for name, text in common.items()}, same[4:]),
        differences=_joined(between),
    )


def _change(name: str, inputs: Folder, files: Folder, rollout: Rollout, limit: int) -> str:
    source = source_of(name, inputs, files)
    if source and (before := inputs.path(source)) and (after := files.path(name)):
        change = file_difference(before, after, limit).text
        return (
            f"(changes from the input {source}, - to +)\n{change}"
            if change
            else f"(a copy of the input {source})"
        )
    if (text := files.text(name)) is not None:
        return clip(text, limit)
    writes = [c for step in rollout.trajectory.steps for c in step.calls if name in calls.written(c)]
    made_by = f" It was written by:\n{calls.typed_text(writes[-1])}" if writes else ""
    return clip(f"({files.size(name):,} bytes that cannot be shown as text.){made_by}", limit)


def _samples(names: Sequence[str]) -> list[str]:
    """Of many files of one kind in one folder, two show the kind. The rest would crowd out the others."""
    kinds: dict[tuple[str, str], list[str]] = {}
    for name in names:
        kinds.setdefault((name.rpartition("/")[0], suffix(name)), []).append(name)
    return [name for kind in kinds.values() for name in (kind[:2] if len(kind) > _MANY else kind)]


def _files_for(limit: int) -> int:
    return max(1, min(_MOST_FILES, limit // _LEAST_CHARS))


def _read(path: Path, limit: int, *, whole: bool = False) -> str:
    try:
        return read_text(path, limit=limit) if whole else preview(path, limit)
    except DocumentError as error:
        return f"({str(error).replace(str(path), path.name)})"


def _joined(texts: dict[str, str], rest: Sequence[str] = (), deleted: Sequence[str] = ()) -> str:
    lists = {"not shown": rest, "deleted": deleted}
    parts = [f"--- {name}\n{without_secrets(text).strip()}" for name, text in texts.items()]
    return "\n".join([*parts, *(f"--- {why}: {listed(names, 20)}" for why, names in lists.items() if names)])
