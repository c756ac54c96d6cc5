"""`run` over several tasks: a stream of independent runs, each laid out only when its turn comes."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from office_tasks import Task
from optimizer.errors import HarnessoptError, ModelError
from optimizer.loop.records import Holdout
from optimizer.models.budget import Budget, against_budget
from optimizer.models.connect import Models
from optimizer.models.failures import AccessError
from optimizer.rollouts.folder import RunFolder, locked, require_unused
from optimizer.rollouts.run import Metric
from optimizer.runs.events import RESULT, Event, Progress
from optimizer.runs.lifecycle import create, finish, read_feedback, require_metric, starting_harness
from optimizer.runs.outcome import emptied
from optimizer.settings import MANUAL, Settings
from optimizer.streams import PLAN_FILE
from optimizer.streams.batch import Batch, BatchFailedError
from optimizer.streams.entries import Entry
from optimizer.streams.folder import Plan, Slot, StreamFolder, bill_of
from optimizer.streams.general import assemble
from optimizer.streams.outcome import TaskResult, task_result, write_batch
from optimizer.streams.share import BudgetShare
from optimizer.support.json_files import read_json, write_json

_MODEL_FAILURES_IN_A_ROW = 3
_SAMPLE = Task(instruction="Write a note in note.txt.")
"""What the starting harness's guards are tried on, before any task is generated."""
_UNPROVED = Holdout(reason="An earlier release began this stream and held nothing out, so it is unproved.")


async def create_stream(
    entries: Sequence[Entry], settings: Settings, folder: RunFolder, models: Models
) -> None:
    """A call that is wrong for every task fails here, and leaves no folder."""
    read_feedback(settings)
    harness = await starting_harness("run", _SAMPLE, settings, models)
    with locked(folder.path):
        require_unused(folder.path)
        plan = Plan(command="run", tasks=tuple(entries), settings=settings, harness=harness)
        write_json(folder.path / PLAN_FILE, plan)


async def finish_stream(
    out: Path,
    models: Models,
    progress: Progress | None,
    after_run: Callable[[RunFolder], None],
    metric: Metric | None,
) -> Batch:
    """`after_run` is called with each task's folder as its run ends, whether or not the run failed."""
    folder = StreamFolder(out)
    with locked(folder.path):
        if folder.result.exists() and not (earlier := read_json(folder.result, Batch)).resumable:
            return earlier.moved_to(folder.path)
        require_metric(folder.settings, metric)
        batch = await _Stream(folder, models, progress, after_run, metric).to_end()
    if batch.error:
        raise BatchFailedError(batch)
    return batch


class _Stream:
    def __init__(
        self,
        folder: StreamFolder,
        models: Models,
        progress: Progress | None,
        after_run: Callable[[RunFolder], None],
        metric: Metric | None,
    ) -> None:
        self.folder, self.models, self.progress, self.after_run = folder, models, progress, after_run
        self.plan, self.settings, self.metric = folder.plan, folder.settings, metric
        self.budget = Budget(self.settings.budget_tokens, self.settings.budget_usd)
        self.budget.charge(*against_budget(folder.bill()))
        self.budget.refused = any(r.budget_spent for slot in folder.slots if (r := slot.outcome()))
        self.error: str | None = None
        self.waiting = False
        self.model_failures = 0

    async def to_end(self) -> Batch:
        # Tasks that failed before go last. Otherwise they could stop every resume before the rest ran.
        unfinished = [slot for slot in self.folder.slots if not slot.finished]
        pending = iter(sorted(unfinished, key=lambda slot: slot.status == "failed"))
        # Run one at a time until one finishes, so that a bad key fails early.
        for slot in pending:
            await self.guarded(slot)
            if slot.finished:
                break
        optimizing = self.plan.command == "optimize"
        async with asyncio.TaskGroup() as workers:
            for _ in range(
                1 if optimizing and self.settings.editor == MANUAL else self.settings.set_concurrency
            ):
                workers.create_task(self.work_off(pending))
        shutil.rmtree(self.folder.shared, ignore_errors=True)
        finished = [slot for slot in self.folder.slots if optimizing and slot.finished]
        harness, components = assemble(self.plan.harness, finished)
        harness.write(emptied(self.folder.path / "harness"))
        return write_batch(
            self.folder.path,
            self.plan.command,
            [_task_result(slot) for slot in self.folder.slots],
            self.folder.bill(),
            error=self.error,
            budget_spent=self.budget.refused,
            components=components,
            holdout=_UNPROVED if optimizing else None,
        )

    async def work_off(self, queue: Iterator[Slot]) -> None:
        for slot in queue:
            await self.guarded(slot)

    async def guarded(self, slot: Slot) -> None:
        """A failure ends its own task, and the stream only if the next task would meet it too."""
        if self.error or self.waiting:
            return
        try:
            await self.run_task(slot)
            self.model_failures = 0
        except Exception as error:
            message = str(error) if isinstance(error, HarnessoptError | ValueError | OSError) else repr(error)
            slot.error = message
            cause = error if isinstance(error, ModelError) else error.__cause__
            self.model_failures += isinstance(cause, ModelError)
            if isinstance(cause, AccessError) or self.model_failures >= _MODEL_FAILURES_IN_A_ROW:
                self.error = message
            if self.progress and not slot.result.exists():
                self.progress(
                    Event(slot.entry.name, RESULT, "done", f"failed: {message}", 0, 0, run=slot.path.name)
                )

    async def run_task(self, slot: Slot) -> None:
        if not slot.manifest_file.exists():
            if self.budget.refused:
                return
            with tempfile.TemporaryDirectory() as scratch:
                entry, command, harness = slot.entry, self.plan.command, self.plan.harness
                task = await asyncio.to_thread(entry.load, Path(scratch))
                await create(
                    command,
                    entry.name,
                    task,
                    self.settings,
                    slot,
                    self.models,
                    harness,
                    expected=entry.expected,
                )
            await asyncio.to_thread(slot.share_task, self.folder.shared)
        share = BudgetShare(self.budget, bill_of([slot.ledger]))
        try:
            result = await finish(slot, self.models, self.progress, budget=share, metric=self.metric)
        finally:
            self.after_run(slot)
        self.waiting |= result.status == "waiting_for_editor"


def _task_result(slot: Slot) -> TaskResult:
    result = slot.outcome()
    error = slot.error or ("It broke off." if slot.manifest_file.exists() and not result else None)
    return task_result(slot.entry.name, slot.path, result, bill_of([slot.ledger]), error)
