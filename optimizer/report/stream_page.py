"""The page of a set of tasks, which leads to each task's own."""

from pathlib import Path
from typing import Any

from optimizer.disclosure import disclosure_card
from optimizer.loop.records import accepted_edits
from optimizer.report import PAGE
from optimizer.report.edits import edit_views, harness_diff
from optimizer.report.names import renamed
from optimizer.report.page import write_page
from optimizer.report.run_page import spending, write_run_page
from optimizer.report.scrub import Scrubber
from optimizer.report.set_summary import set_summary, task_verdict
from optimizer.rollouts.folder import RunFolder
from optimizer.settings import Settings
from optimizer.streams.answer import measured, outcome_in_words
from optimizer.streams.batch import Batch
from optimizer.streams.folder import StreamFolder
from optimizer.support.json_files import read_json
from optimizer.trajectory.files import Folder


def write_stream_page(path: Path) -> Path:
    folder = StreamFolder(path)
    batch = read_json(folder.result, Batch)
    # Each task's run writes its own page, but those of earlier releases do not lead back here.
    for slot in folder.slots if batch.command is None else ():
        if slot.result.is_file():
            write_run_page(slot)
    return _write(folder.path, batch, folder.settings, card=None, edits=[], harness_diff={})


def write_set_pages(folder: RunFolder) -> Path:
    """For an optimized set, whose tasks share one run."""
    manifest, batch = folder.manifest(), read_json(folder.result, Batch)
    for number in manifest.by_number:
        if (folder.out(number) / "result.json").is_file():
            write_run_page(folder, number)
    return _write(
        folder.path,
        batch,
        manifest.settings,
        card=disclosure_card(folder),
        edits=edit_views(folder, batch.edits, batch.adopted),
        harness_diff=harness_diff(manifest.harness, accepted_edits(folder)),
        spending=spending(folder),
    )


def _write(path: Path, batch: Batch, settings: Settings, **values: Any) -> Path:
    return write_page(
        path,
        "stream",
        Scrubber([path, batch.out], [settings], [task.task for task in batch.tasks]),
        result=batch,
        paged={task.out.name for task in batch.tasks if (path / "tasks" / task.out.name / PAGE).is_file()},
        summary=set_summary(path, batch),
        verdicts=[task_verdict(task) for task in batch.tasks],
        harnesses={name: _texts(path / name) for name in ("harness", "candidate")},
        renamed=renamed,
        outcome_in_words=outcome_in_words,
        measured=batch.holdout and measured(batch.holdout),
        **values,
    )


def _texts(harness: Path) -> dict[str, str]:
    files = Folder(harness)
    paths = {name: path for name in files.names if (path := files.path(name))}
    return {name: path.read_text(encoding="utf-8", errors="replace") for name, path in paths.items()}
