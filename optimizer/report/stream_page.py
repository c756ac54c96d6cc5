"""The page of a stream, which leads to each task's own."""

from pathlib import Path

from optimizer.report import PAGE
from optimizer.report.page import write_page
from optimizer.report.scrub import Scrubber
from optimizer.streams.batch import Batch
from optimizer.streams.folder import StreamFolder
from optimizer.support.json_files import read_json


def write_stream_page(path: Path) -> Path:
    folder = StreamFolder(path)
    batch = read_json(folder.result, Batch)
    scrub = Scrubber([folder.path, batch.out], [folder.settings], [task.task for task in batch.tasks])
    paged = {slot.path.name for slot in folder.slots if (slot.path / PAGE).is_file()}
    optimized = folder.plan.command == "optimize"
    return write_page(folder.path, "stream", scrub, batch=batch, paged=paged, optimized=optimized)
