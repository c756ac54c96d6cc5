"""Running one group: each arm in turn does the task and is graded."""

import asyncio
import hashlib
import shutil
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from harness_components.edit import apply
from harness_components.harness import Harness, kind_of
from office_tasks import LoadedTask
from optimizer.errors import HarnessoptError
from optimizer.loop.records import Archive
from optimizer.models.connect import Models
from optimizer.models.failures import TransientError
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import Ledger
from optimizer.recipes import Recipe
from optimizer.rollouts.folder import RunFolder
from optimizer.rollouts.profiles import resolve_profiles
from optimizer.rollouts.run import Resources
from optimizer.runs.events import Event, Progress
from optimizer.runs.lifecycle import Command, create, finish
from optimizer.runs.result import Result, RunFailedError
from optimizer.settings import Settings
from optimizer.studies.arms import Arm
from optimizer.studies.folder import Record, StudyFolder, unscored
from optimizer.studies.grading import finished_harness, graded
from optimizer.studies.plan import RunGroup
from optimizer.studies.reuse import EarlierRuns, was_reused
from optimizer.support.json_files import read_json

_TRIALS = "trials.db"


@dataclass(frozen=True)
class GroupRunner:
    folder: StudyFolder
    group: RunGroup
    tasks: dict[str, LoadedTask]
    """By name: the task, and its unseen instance."""
    models: Models
    progress: Progress | None = None
    earlier: EarlierRuns | None = None

    async def work(self) -> None:
        for arm in self.group.arms:
            earlier = self.folder.record(self.group, arm)
            if earlier.failure:
                record = await self._record(arm, earlier)
                reused = was_reused(run := self.folder.run(self.group, arm.id))
                tokens, usd = (0, 0.0) if reused else _spent(run)
                paid = {"reused": reused, "spent_tokens": tokens, "spent_usd": usd}
                self.folder.save(self.group, arm, record.model_copy(update=paid))

    async def _record(self, arm: Arm, blank: Record) -> Record:
        run, task = self.folder.run(self.group, arm.id), self.tasks[self.group.task_for(arm).name]
        try:
            result = await self._finish(arm, run, task)
            return await graded(blank, run, result, task, self.group.grading, self.models)
        # This is not the agent's fault, so the run counts as missing, not as zero, and the others go on.
        except Exception as error:
            cause = str(error) if isinstance(error, HarnessoptError) else f"{type(error).__name__}: {error}"
            return unscored(self.group, arm, cause)

    async def _finish(self, arm: Arm, run: RunFolder, task: LoadedTask) -> Result:
        # Two instances may have the same instruction, so each has a folder of its own.
        shared = self.folder.shared / self.group.sharing / ("unseen" if arm.unseen else "seen")
        if crashed := run.result.exists() and _crash(read_json(run.result, Result)):
            shutil.rmtree(run.path)
        if not run.manifest_file.exists():
            command: Command = "run" if arm.method.does in ("run", "frozen") else "optimize"
            await create(
                command, task.name, task.task, self._settings(arm), run, self.models, self._start(arm)
            )
            pool = self.folder.shared / "inputs" / hashlib.sha256(ascii(task.name).encode()).hexdigest()[:24]
            await asyncio.to_thread(run.share_task, pool)
        if self.earlier and not (crashed or run.ledger.exists()):
            self.earlier.replace(run)
        await self._measure(run)

        def tell(event: Event) -> None:
            if self.progress:
                named = f"{event.task}, {arm.model}, {arm.name}"
                self.progress(replace(event, task=named, run=self.group.id + arm.id))

        try:
            result = await finish(run, self.models, tell, None if crashed else shared)
        except RunFailedError as error:
            if not isinstance(error.__cause__, TransientError):
                raise
            result = await finish(run, self.models, tell, shared)
        if cause := _crash(result):
            raise HarnessoptError(f"The agent broke off: {cause}")
        return result

    async def _measure(self, run: RunFolder) -> None:
        """Try the models on a ledger apart, so that no arm's tokens depend on whether it came first."""
        manifest = run.manifest()
        if manifest.command == "optimize" and not run.ledger.exists():
            resources = await Resources.gather(manifest.settings, self.models, editing=True)
            with closing(Ledger(run.path / _TRIALS)) as ledger:
                await resolve_profiles(
                    resources, Gateway(ledger), editing=manifest.settings.plan.rerun_tokens is None
                )

    def _source(self, arm: Arm) -> tuple[RunFolder, Result]:
        run = self.folder.run(self.group, str(arm.source))
        result = read_json(run.result, Result) if run.result.exists() else None
        if result is None or result.status == "failed" or _crash(result):
            raise HarnessoptError("The optimization that it depends on did not finish.")
        return run, result

    def _settings(self, arm: Arm) -> Settings:
        changes: dict[str, object] = {
            "seed": self.group.seed_for(arm),
            "library": arm.settings.library and self.folder.library(self.group),
        }
        if arm.method.does == "reruns":
            source = self._source(arm)[1]
            # Reruns of a model that is free would never match what a paid editor cost.
            in_money = self.group.plan_version > 1 and source.reference and source.reference.usd
            recipe = Recipe(rerun_tokens=source.tokens.total, rerun_usd=source.usd if in_money else None)
            changes |= {"recipe": recipe, "rounds": None, "width": None}
        return arm.settings.model_copy(update=changes)

    def _start(self, arm: Arm) -> Harness:
        if arm.method.does != "frozen":
            return arm.harness
        if self.group.learned:
            return self.group.learned
        source = self._source(arm)[0]
        if arm.method.stock == "adopted":
            adopted = source.load(Archive, "archive").adopted
            return apply(arm.harness, [edit for edit in adopted if edit.origin == "stock"])
        files = finished_harness(source).files
        return Harness(files={p: text for p, text in files.items() if kind_of(p) != arm.method.without})


def _crash(result: Result) -> str | None:
    return next((rollout.error for rollout in result.rollouts if rollout.id == result.winner), None)


def _spent(run: RunFolder) -> tuple[int, float | None]:
    rows = []
    for path in filter(Path.exists, (run.ledger, run.path / _TRIALS)):
        with closing(Ledger(path)) as ledger:
            rows += [row for row in ledger.rows() if row["state"] == "done" and not row["shared"]]
    prices = [row["usd"] for row in rows]
    return sum(row["input"] + row["output"] for row in rows), None if None in prices else sum(prices)
