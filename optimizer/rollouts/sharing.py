"""Rollouts that the arms of a study leave for each other, so that one experiment is paid for once."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from optimizer.agents.protocol import Job
from optimizer.rollouts.examine import reexamine
from optimizer.rollouts.run import Run
from optimizer.sandbox import workspace
from optimizer.sandbox.inputs import MAX_GB
from optimizer.sandbox.links import link_record
from optimizer.support.json_files import read_json, write_json
from optimizer.trajectory.types import Rollout


def share(run: Run, job: Job) -> None:
    shared = _place(run, job)
    if (
        not shared
        or shared.exists()
        or run.folder.rollout(job.tag.key).trajectory.stop in ("budget", "error")
        or sum(stamp.size for stamp in workspace.snapshot(job.workdir.files).values()) > MAX_GB * 2**30
    ):
        return
    partial = shared.with_suffix(".part")
    _copy(job.workdir.folder, partial / "rollout")
    (partial / "calls.json").write_text(json.dumps(run.ledger.rows(job.tag.key)), encoding="utf-8")
    partial.replace(shared)


def take_shared(run: Run, job: Job) -> bool:
    """Whether the job's rollout was there to take. It is billed as if it had been made here."""
    places = (_place(run, job), _place(run, replace(job, stop_when_stuck=False)))
    shared = next((place for place in places if place and place.exists()), None)
    if not shared:
        return False
    calls = json.loads((shared / "calls.json").read_text(encoding="utf-8"))
    steps = read_json(shared / "rollout" / "rollout.json", Rollout).trajectory.steps
    ends = (step.number for at, step in enumerate(steps, start=1) if job.is_stuck(steps[:at]))
    if shared != places[0] and (last := next(ends, None)):
        # This job ends sooner. Given the same replies, the built-in agent retraces the steps up to there.
        if run.settings.agent == "builtin":
            _book(run, job, [call for call in calls if _step_of(call) <= last])
        return False
    _book(run, job, calls)
    aside = job.workdir.folder.with_name(f".{job.workdir.folder.name}.taken")
    _copy(shared / "rollout", aside)
    made = read_json(aside / "rollout.json", Rollout).model_copy(update={"files": aside / "files"})
    # The arm that made it may have expected something else of the task.
    taken = reexamine(made, job.expectations, job.workdir.inputs)
    write_json(aside / "rollout.json", taken.model_copy(update={"files": Path("files")}))
    shutil.rmtree(job.workdir.folder, ignore_errors=True)
    aside.replace(job.workdir.folder)
    return True


def _step_of(call: dict[str, Any]) -> int:
    return next(int(part) for part in call["key"].split("/") if part.isdigit())


def _book(run: Run, job: Job, calls: list[dict[str, Any]]) -> None:
    tokens_before, usd_before = run.ledger.bill(job.tag.key)
    run.ledger.adopt(calls)
    tokens, usd = run.ledger.bill(job.tag.key)
    run.gateway.budget.charge(tokens.total - tokens_before.total, usd and usd - (usd_before or 0))


def _place(run: Run, job: Job) -> Path | None:
    """Equal for two rollouts of one task that would be the same experiment."""
    who = (run.settings.agent, job.model.label, job.model.context_window, job.model.settings.temperature)
    what = (job.instruction, job.harness.hash, job.tag, job.seed, job.max_steps, job.stop_when_stuck)
    guards_see = [job.expectations.for_guards()] if job.harness.of_kind("guard") else []
    identity = hashlib.sha256(ascii((who, what, *guards_see)).encode()).hexdigest()[:24]
    return run.shared_rollouts and run.shared_rollouts / identity


def _copy(source: Path, target: Path) -> None:
    """The target appears whole or not at all."""
    partial = target.with_name(f".{target.name}.part")
    for stale in (partial, target):
        shutil.rmtree(stale, ignore_errors=True)
    link_record(source, partial)
    partial.replace(target)
