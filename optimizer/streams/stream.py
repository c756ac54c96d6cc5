"""Taking a stream from wherever it stands to its end."""

import asyncio
import shutil
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from office_tasks import Task, load_task
from optimizer.disclosure import Setup
from optimizer.errors import HarnessoptError, ModelError, UsageError
from optimizer.models.budget import Budget
from optimizer.models.connect import Models, is_embedded
from optimizer.models.failures import AccessError
from optimizer.models.ledger import Ledger
from optimizer.rollouts.folder import RunFolder, locked, require_unused
from optimizer.rollouts.prepare import prepare
from optimizer.rollouts.run import Metric, Resources, Run
from optimizer.runs.events import RESULT, Event, Progress
from optimizer.runs.lifecycle import (
    Command,
    as_events,
    create,
    finish,
    read_feedback,
    require_metric,
    starting_harness,
)
from optimizer.settings import MANUAL, Settings
from optimizer.streams import PLAN_FILE, checks
from optimizer.streams.batch import Batch, BatchFailedError, GeneralComponent
from optimizer.streams.candidates import TrialResult, gather
from optimizer.streams.folder import Plan, Slot, StreamFolder, bill_of
from optimizer.streams.general import assemble
from optimizer.streams.outcome import conclude
from optimizer.streams.share import Share
from optimizer.support.json_files import read_json, write_json

_USUAL_CONCURRENCY = 4
_MODEL_FAILURES_IN_A_ROW = 3
_SAMPLE = Task(instruction="Write a note in note.txt.")
"""What the starting harness's guards are tried on, before any task is generated."""


async def create_stream(
    command: Command, tasks: Sequence[str | Path | Task], settings: Settings, out: Path, models: Models
) -> None:
    """A call that is wrong for every task fails here, and leaves no folder."""
    if settings.reference:
        raise UsageError("--reference is the record of one task, so it cannot go with several.")
    read_feedback(settings)
    harness = await starting_harness(command, _SAMPLE, settings, models)
    entries = tuple(_anchored(task) if isinstance(task, Task) else str(task) for task in tasks)
    with locked(out):
        require_unused(out)
        write_json(out / PLAN_FILE, Plan(command=command, tasks=entries, settings=settings, harness=harness))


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
            return earlier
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
        tokens, usd = folder.bill()
        self.budget.charge(tokens.total, usd)
        self.budget.refused = any(r.budget_spent for slot in folder.slots if (r := slot.outcome()))
        self.error: str | None = None
        self.waiting = False
        self.model_failures = 0
        self.broken_checks: list[str] = []

    async def to_end(self) -> Batch:
        # Tasks that failed before go last. Otherwise they could stop every resume before the rest ran.
        unfinished = [slot for slot in self.folder.slots if not slot.finished]
        pending = iter(sorted(unfinished, key=lambda slot: slot.status == "failed"))
        # Run one at a time until one finishes, so that the rest can learn from it and a bad key fails early.
        for slot in pending:
            await self.guarded(self.run_task, slot)
            if slot.finished:
                break
        await self.side_by_side(self.run_task, pending)
        components = await self.write_harness()
        return conclude(self.folder, components, self.error, self.budget.refused, self.broken_checks)

    @property
    def stopped(self) -> bool:
        return bool(self.error) or self.waiting

    async def side_by_side(self, work: Callable[[Slot], Awaitable[None]], slots: Iterable[Slot]) -> None:
        queue = iter(slots)

        async def worker() -> None:
            for slot in queue:
                await self.guarded(work, slot)

        async with asyncio.TaskGroup() as workers:
            for _ in range(self.settings.concurrency or _usual_concurrency(self.settings)):
                workers.create_task(worker())

    async def guarded(self, work: Callable[[Slot], Awaitable[None]], slot: Slot) -> None:
        """A failure ends its own task, and the stream only if the next task would meet it too."""
        if self.stopped:
            return
        try:
            await work(slot)
            self.model_failures = 0
        except Exception as error:
            message = str(error) if isinstance(error, HarnessoptError | ValueError | OSError) else repr(error)
            if slot.finished:
                self.broken_checks.append(f"A check on {slot.name} broke off: {message}")
            else:
                slot.error = message
            cause = error if isinstance(error, ModelError) else error.__cause__
            self.model_failures += isinstance(cause, ModelError)
            if isinstance(cause, AccessError) or self.model_failures >= _MODEL_FAILURES_IN_A_ROW:
                self.error = message
            if self.progress and not slot.result.exists():
                self.progress(
                    Event(slot.name, RESULT, "done", f"failed: {message}", 0, 0, run=slot.path.name)
                )

    async def run_task(self, slot: Slot) -> None:
        if not slot.manifest_file.exists():
            if self.budget.refused:
                return
            with tempfile.TemporaryDirectory() as scratch:
                task = slot.task
                if isinstance(task, str):
                    task = (await asyncio.to_thread(load_task, task, Path(scratch))).task
                command, harness = self.plan.command, self.plan.harness
                await create(command, slot.name, task, self.settings, slot, self.models, harness)
        share = Share(self.budget, bill_of([slot.ledger]))
        try:
            result = await finish(slot, self.models, self.progress, budget=share, metric=self.metric)
        finally:
            self.after_run(slot)
        self.waiting |= result.status == "waiting_for_editor"

    async def write_harness(self) -> tuple[GeneralComponent, ...]:
        harness, components = self.plan.harness, tuple[GeneralComponent, ...]()
        slots = [slot for slot in self.folder.slots if slot.finished]
        if slots and self.plan.command == "optimize":
            if not self.settings.allow_side_effects:
                trials = checks.plan(gather(slots), slots, harness)
                await self.side_by_side(lambda slot: self.run_checks(slot, trials[slot]), trials)
            window = slots[0].load(Setup, "setup").context_window
            harness, components = assemble(harness, gather(slots), window, self.why_unchecked())
        shutil.rmtree(self.folder.path / "harness", ignore_errors=True)
        harness.write(self.folder.path / "harness")
        return components

    async def run_checks(self, slot: Slot, trials: Sequence[checks.Trial]) -> None:
        """Trials run in the task's folder but have their own ledger, so the task's bill does not change."""
        if self.budget.refused:
            return
        resources = await Resources.gather(self.settings, self.models, editing=True)
        manifest = slot.manifest()
        manifest = manifest.model_copy(update={"id": f"{manifest.id}-checks"})
        with locked(slot.path), closing(Ledger(slot.check_ledger)) as ledger:
            ledger.mark_lost()
            share = Share(self.budget, ledger.bill())
            listener = as_events(self.progress, manifest)
            run = Run(slot, manifest, resources, ledger, listener, None, share, self.metric)
            await prepare(run, {"": manifest.task})
            for trial in trials:
                if not self.budget.refused:
                    await slot.once(TrialResult, trial.id, partial(checks.check, run, trial))
            run.tell(RESULT, "done", "checked")

    def why_unchecked(self) -> str:
        if self.settings.allow_side_effects:
            return "tasks with side effects are not run again"
        if self.stopped or self.broken_checks:
            return "the stream is not finished"
        return "the budget ran out" if self.budget.refused else "no such task was available"


def _usual_concurrency(settings: Settings) -> int:
    """An embedded model, like a person, works on one thing at a time."""
    models = (settings.for_model("agent"), settings.for_model("editor"), settings.for_model("judge"))
    embedded = any(is_embedded(given.name or label) for label, given in models)
    return 1 if embedded or settings.editor == MANUAL else _USUAL_CONCURRENCY


def _anchored(task: Task) -> Task:
    """Make its paths absolute, since a stream may be resumed from another folder."""
    folders = {"inputs": task.inputs, "corpus": task.corpus}
    anchored = {name: path.resolve() for name, path in folders.items() if path}
    return task.model_copy(update={**anchored, "more_inputs": tuple(map(Path.absolute, task.more_inputs))})
