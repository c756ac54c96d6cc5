"""What a judge with vision is shown, and what the user is told if a model has none."""

import asyncio
import filecmp
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from office_tasks.documents import DocumentError
from office_tasks.documents.pictures import can_be_seen, is_pictorial
from optimizer.models.model import picture_parts
from optimizer.rollouts.run import Run
from optimizer.sandbox.documents import draw
from optimizer.support.text import listed
from optimizer.trajectory.files import Folder
from optimizer.trajectory.types import Rollout

_MOST_INPUTS = 4
_MOST_A_RIVAL = 2
_MOST_SEARCHED = 200


async def pictures_for_judge(run: Run, inputs: Path | None, a: Rollout, b: Rollout) -> list[dict[str, Any]]:
    """The inputs that are pictures or scans, and the first page of the files in which the rivals differ."""
    if not run.resources.judge.vision:
        return []
    given = await asyncio.to_thread(_pictorial, inputs)
    files = {f"inputs/{name}": Folder(inputs).path(name) for name in given[:_MOST_INPUTS]}
    for side, own, rival in (("A", a, b), ("B", b, a)):
        pairs = [
            (n, Folder(own.files).path(n), Folder(rival.files).path(n))
            for n in own.changed_files
            if can_be_seen(n)
        ]
        differing = (
            (n, one)
            for n, one, other in pairs
            if not (one and other and filecmp.cmp(one, other, shallow=False))
        )
        files |= {f"{side}/{name}": file for name, file in islice(differing, _MOST_A_RIVAL)}
    shown = []
    for name, file in files.items():
        with suppress(DocumentError):
            if file:
                jpeg, pages = await draw(run.resources.sandbox, file)
                shown += picture_parts(f"{name}, page 1 of {pages}:", jpeg)
    return shown


def unseen_inputs(run: Run, inputs: Path | None) -> list[str]:
    """A warning, if the agent or the judge cannot see inputs that are pictures."""
    judges = run.manifest.command == "optimize" and run.profiles.judge.judges
    models = [run.resources.model, *([run.resources.judge] if judges else [])]
    blind = list(dict.fromkeys(model.label for model in models if not model.vision))
    if not blind or not (names := _pictorial(inputs)):
        return []
    return [
        f"{' and '.join(blind)} cannot see these inputs, which are pictures or scans: {listed(names)}. "
        "If it can, set `vision = true` for the model."
    ]


def _pictorial(inputs: Path | None) -> list[str]:
    folder = Folder(inputs)
    names = islice(filter(can_be_seen, folder.names), _MOST_SEARCHED)
    return [name for name in names if (file := folder.path(name)) and is_pictorial(file)]
