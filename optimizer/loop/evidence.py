"""Files as the text that an editor or a judge is shown, within the room that its context leaves."""

from collections.abc import Sequence
from pathlib import Path

from office_tasks.documents import DocumentError, preview, read_text
from optimizer.rollouts.run import Run
from optimizer.sandbox.workspace import snapshot
from optimizer.support.text import listed
from optimizer.trajectory.types import Rollout

_MOST_FILES = 40
_LEAST_CHARS = 200


def files_text(root: Path, names: Sequence[str], limit: int) -> str:
    """Short files are shown whole, and the long ones share what room is left."""
    shown = list(names[: max(1, min(_MOST_FILES, limit // _LEAST_CHARS))])
    texts = {name: _text(root / name, limit + 1, whole=True) for name in shown}
    for index, name in enumerate(sorted(shown, key=lambda name: len(texts[name]))):
        share = limit // (len(shown) - index)
        if len(texts[name]) > share:
            texts[name] = _text(root / name, share, whole=False)
        limit -= min(len(texts[name]), share)
    parts = [f"--- {name}\n{texts[name].strip()}" for name in shown]
    rest = names[len(shown) :]
    return "\n".join([*parts, *([f"--- not shown: {listed(rest, 20)}"] if rest else [])])


def _text(path: Path, limit: int, *, whole: bool) -> str:
    try:
        return read_text(path, limit=limit) if whole else preview(path, limit)
    except DocumentError as error:
        # The path would tell a blind judge whose file this is.
        return f"({str(error).replace(str(path), path.name)})"


def inputs_text(run: Run, limit: int) -> str:
    if not run.task.inputs:
        return ""
    names = sorted(
        snapshot(run.task.inputs), key=lambda name: (Path(name).name not in run.task.instruction, name)
    )
    return files_text(run.task.inputs, names, limit)


def deliverables_text(rollout: Rollout, limit: int) -> str:
    deleted = f"\n--- deleted: {listed(rollout.deleted, 20)}" if rollout.deleted else ""
    return (files_text(rollout.files, rollout.deliverables, limit) + deleted).strip() or "(nothing)"
