"""The page of a set of tasks, which leads to each task's own."""

from pathlib import Path
from typing import Any

from optimizer.disclosure import disclosure_card
from optimizer.loop.records import accepted_edits, all_attempts
from optimizer.report import PAGE
from optimizer.report.edits import edit_views, harness_diff
from optimizer.report.page import write_page
from optimizer.report.run_page import spending, write_run_page
from optimizer.report.scrub import Scrubber
from optimizer.rollouts.folder import RunFolder
from optimizer.settings import Settings
from optimizer.streams.answer import advice, measured, pay_back
from optimizer.streams.batch import Batch
from optimizer.streams.folder import StreamFolder
from optimizer.support.json_files import read_json


def write_stream_page(path: Path) -> Path:
    folder = StreamFolder(path)
    return _write(folder.path, read_json(folder.result, Batch), folder.settings, card=None)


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
        edits=edit_views(manifest.harness, all_attempts(folder), batch.edits, batch.adopted),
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
        advice=batch.holdout and advice(batch, batch.holdout),
        pay_back=batch.holdout and pay_back(batch.holdout),
        measured=batch.holdout and measured(batch.holdout),
        **values,
    )
