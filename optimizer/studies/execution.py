"""Working through a study's groups of runs, here or on a cluster."""

import asyncio
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from harness_components.harness import Harness
from office_tasks import LoadedTask, load_task
from optimizer.models.connect import Models, is_embedded
from optimizer.rollouts.folder import RunFolder
from optimizer.rollouts.run import Resources
from optimizer.runs.events import Progress
from optimizer.streams.general import assemble
from optimizer.studies.folder import NOT_RUN, StudyFolder, unscored
from optimizer.studies.grading import finished_harness
from optimizer.studies.plan import Plan, RunGroup
from optimizer.studies.reuse import EarlierRuns
from optimizer.studies.runner import GroupRunner
from optimizer.studies.watching import StudyProgress

_AT_ONCE = 4
_FAILURES_IN_A_ROW = 5


class Place(NamedTuple):
    """Where groups run, and how many at once by default."""

    work: Callable[[StudyFolder, RunGroup, dict[str, LoadedTask]], Awaitable[None]]
    concurrency: int


@asynccontextmanager
async def here(plan: Plan, progress: Progress | None) -> AsyncIterator[Place]:
    """Every model is connected first, so that a wrong name leaves no folder behind."""

    async def work(folder: StudyFolder, group: RunGroup, tasks: dict[str, LoadedTask]) -> None:
        await GroupRunner(folder, group, tasks, models, progress, earlier).work()

    earlier = EarlierRuns(plan.reuse)
    async with Models() as models:
        for arm in plan.arms:
            await Resources.gather(arm.settings, models, editing=arm.method.does in ("optimize", "reruns"))
        if plan.grading.judge:
            await models.connect(*plan.grading.for_model("judge"))
        embedded = any(is_embedded(table.name or label) for label, table in plan.grading.models.items())
        yield Place(work, 1 if embedded else _AT_ONCE)


@dataclass
class Execution:
    folder: StudyFolder
    plan: Plan
    place: Place
    progress: StudyProgress
    after_run: Callable[[RunFolder], None]
    """Is called on this machine with the folder of each run that was attempted."""
    sharing: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    failures: Counter[str] = field(default_factory=Counter)
    stopped: str | None = None
    """Why the study ended early."""

    async def run(self, concurrency: int | None) -> None:
        chains = self.plan.chains()
        async with asyncio.TaskGroup() as workers:
            for _ in range(concurrency or self.place.concurrency):
                workers.create_task(self._run_chains(chains))

    async def _run_chains(self, chains: Iterator[list[RunGroup]]) -> None:
        for chain in chains:
            learned = None
            for group in chain:
                if self.stopped:
                    return
                if group.after:
                    learned = learned or self._learned(group.after)
                    group = replace(group, after=(), learned=learned)
                earlier = {arm.id: self.folder.record(group, arm).failure for arm in group.arms}
                if pending := {id: failure for id, failure in earlier.items() if failure}:
                    try:
                        await self._run_group(group)
                    finally:
                        for arm_id in pending:
                            self.after_run(self.folder.run(group, arm_id))
                # A stream stops at a run with no score, because its later runs learn from that one.
                if not self._count(group, pending) and not learned:
                    break

    def _learned(self, stream: Sequence[RunGroup]) -> Harness:
        """The one harness that a stream ends with."""
        [arm] = stream[0].arms
        runs = [self.folder.run(group, arm.id) for group in stream]
        return assemble(arm.harness, runs)[0] if len(runs) > 1 else finished_harness(runs[0])

    async def _run_group(self, group: RunGroup) -> None:
        library = self.folder.library(group)
        if group.stream and self.plan.library and not library.exists():
            shutil.copyfile(self.folder.frozen_library, partial := library.with_suffix(".part"))
            partial.replace(library)
        try:
            with tempfile.TemporaryDirectory() as scratch:
                names = {group.task_for(arm).name for arm in group.arms}
                tasks = {name: await asyncio.to_thread(load_task, name, Path(scratch)) for name in names}
                async with self.sharing[group.sharing]:
                    await self.place.work(self.folder, group, tasks)
        except Exception as error:
            for arm in group.arms:
                if self.folder.record(group, arm).failure:
                    self.folder.save(group, arm, unscored(group, arm, f"{type(error).__name__}: {error}"))

    def _count(self, group: RunGroup, pending: dict[str, str]) -> bool:
        """Report the group's runs, and say whether all have a score."""
        records = {arm.id: self.folder.record(group, arm) for arm in group.arms}
        for id, record in records.items():
            self.progress.count(group.id + id, record, new=id in pending)
            # A run that had failed before does not count, or a resumed study could never get past it.
            self.failures[id] = self.failures[id] + (pending[id] == NOT_RUN) if record.failure else 0
            if self.failures[id] >= _FAILURES_IN_A_ROW:
                row = record.row
                self.stopped = f"{row.model} under {row.harness} failed {_FAILURES_IN_A_ROW} times in a row"
        return not any(record.failure for record in records.values())
