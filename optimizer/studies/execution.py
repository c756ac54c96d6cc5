"""Working through a study's visits, here or on a cluster."""

import asyncio
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from office_tasks import LoadedTask, load_task
from optimizer.models.connect import Models, is_embedded
from optimizer.rollouts.folder import RunFolder
from optimizer.rollouts.run import Resources
from optimizer.runs.events import Progress
from optimizer.studies.folder import NOT_RUN, StudyFolder, unscored
from optimizer.studies.plan import Plan, Visit
from optimizer.studies.visiting import Visitor
from optimizer.studies.watching import Teller

_AT_ONCE = 4
_FAILURES_IN_A_ROW = 5


class Place(NamedTuple):
    """Where visits are made, and how many at once unless the user says."""

    work: Callable[[StudyFolder, Visit, dict[str, LoadedTask]], Awaitable[None]]
    concurrency: int


@asynccontextmanager
async def here(plan: Plan, progress: Progress | None) -> AsyncIterator[Place]:
    """Every model is connected first, so that a wrong name leaves no folder behind."""

    async def work(folder: StudyFolder, visit: Visit, tasks: dict[str, LoadedTask]) -> None:
        await Visitor(folder, visit, tasks, models, progress).work()

    async with Models() as models:
        for arm in plan.arms:
            await Resources.gather(arm.settings, models, editing=arm.method.does in ("optimize", "reruns"))
        if plan.grading.judge:
            await models.connect(*plan.grading.for_model("judge"))
        embedded = any(is_embedded(table.name or label) for label, table in plan.grading.models.items())
        yield Place(work, 1 if embedded else _AT_ONCE)


class Execution:
    def __init__(
        self,
        folder: StudyFolder,
        plan: Plan,
        place: Place,
        teller: Teller,
        after_run: Callable[[RunFolder], None],
    ) -> None:
        """`after_run` is called on this machine with the folder of each run that was attempted."""
        self.folder, self.plan, self.place, self.teller = folder, plan, place, teller
        self.after_run = after_run
        self.sharing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.failures: Counter[str] = Counter()
        self.stopped: str | None = None
        """Why the study ended early."""

    async def run(self, concurrency: int | None) -> None:
        chains = self.plan.chains()
        async with asyncio.TaskGroup() as group:
            for _ in range(concurrency or self.place.concurrency):
                group.create_task(self._take(chains))

    async def _take(self, chains: Iterator[list[Visit]]) -> None:
        for chain in chains:
            for visit in chain:
                if self.stopped:
                    return
                earlier = {arm.id: self.folder.record(visit, arm).failure for arm in visit.arms}
                if pending := {id: failure for id, failure in earlier.items() if failure}:
                    try:
                        await self._make(visit)
                    finally:
                        for arm_id in pending:
                            self.after_run(self.folder.run(visit, arm_id))
                # A stream waits at a gap, since what it learns later depends on it.
                if not self._count(visit, pending):
                    break

    async def _make(self, visit: Visit) -> None:
        library = self.folder.library(visit)
        if visit.stream and self.plan.library and not library.exists():
            shutil.copyfile(self.folder.frozen_library, partial := library.with_suffix(".part"))
            partial.replace(library)
        try:
            with tempfile.TemporaryDirectory() as scratch:
                names = {visit.task_for(arm).name for arm in visit.arms}
                tasks = {name: await asyncio.to_thread(load_task, name, Path(scratch)) for name in names}
                async with self.sharing[visit.sharing]:
                    await self.place.work(self.folder, visit, tasks)
        except Exception as error:
            for arm in visit.arms:
                if self.folder.record(visit, arm).failure:
                    self.folder.save(visit, arm, unscored(visit, arm, f"{type(error).__name__}: {error}"))

    def _count(self, visit: Visit, pending: dict[str, str]) -> bool:
        """Report the visit's runs, and say whether all have a score."""
        records = {arm.id: self.folder.record(visit, arm) for arm in visit.arms}
        for id, record in records.items():
            self.teller.count(visit.id + id, record, new=id in pending)
            # A run that had failed before does not count, or a resumed study could never get past it.
            self.failures[id] = self.failures[id] + (pending[id] == NOT_RUN) if record.failure else 0
            if self.failures[id] >= _FAILURES_IN_A_ROW:
                row = record.row
                self.stopped = f"{row.model} under {row.harness} failed {_FAILURES_IN_A_ROW} times in a row"
        return not any(record.failure for record in records.values())
