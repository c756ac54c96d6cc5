"""`optimize` over several tasks: one run of the loop over all of them, which ends with one harness."""

import asyncio
import math
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from harness_components.edit import Edit, apply
from office_tasks import Task
from optimizer.errors import UsageError
from optimizer.loop.records import (
    Acceptance,
    EarlyStop,
    Holdout,
    Selection,
    accepted_edits,
    adopted_edits,
    all_verdicts,
)
from optimizer.models.connect import Models
from optimizer.rollouts.folder import Member, RunFolder, key_on
from optimizer.rollouts.run import Metric, RoleFailure, Run
from optimizer.runs.events import RESULT, Progress
from optimizer.runs.lifecycle import create, open_run, work
from optimizer.runs.outcome import conclude, emptied, set_aside_changes
from optimizer.settings import Settings
from optimizer.streams.batch import Batch, BatchFailedError, GeneralComponent, Standing
from optimizer.streams.entries import Entry
from optimizer.streams.outcome import TaskResult, task_result, write_batch
from optimizer.support.json_files import read_json
from optimizer.support.text import counted, one_line, words


class Unread(BaseModel, frozen=True):
    """By number, the instances whose files could not be read at the start."""

    entries: dict[str, Entry] = {}


async def create_set(entries: Sequence[Entry], settings: Settings, folder: RunFolder, models: Models) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        members = [await asyncio.to_thread(_member, entry, Path(scratch)) for entry in entries]
        if not (first := next((each for each in members if not each.error), None)):
            raise UsageError(members[0].error)
        name = counted(len(members), "task")
        await create("optimize", name, first.task, settings, folder, models, members=members)
    stored = zip(folder.manifest().by_number.items(), entries, strict=True)
    folder.save("unread", Unread(entries={number: entry for (number, each), entry in stored if each.error}))


def _member(entry: Entry, scratch: Path) -> Member:
    try:
        return Member(name=entry.name, task=entry.load(scratch), expected=entry.expected)
    except UsageError as error:
        return Member(name=entry.name, task=Task(instruction=""), error=str(error))


async def finish_set(
    folder: RunFolder, models: Models, progress: Progress | None, metric: Metric | None
) -> Batch:
    if folder.result.exists() and not (earlier := read_json(folder.result, Batch)).resumable:
        return earlier.moved_to(folder.path)
    for number, entry in (folder.find(Unread, "unread") or Unread()).entries.items():
        if folder.result.exists() and folder.manifest().by_number[number].error:
            with tempfile.TemporaryDirectory() as scratch:
                await asyncio.to_thread(folder.admit_late, number, _member(entry, Path(scratch)))
    async with open_run(folder, models, progress, metric=metric) as run:
        error, waiting = await work(run)
        batch = _conclude(run, str(error) if error else None, waiting)
        run.tell(RESULT, "done", words(batch.status))
    if error:
        raise BatchFailedError(batch) from error
    return batch


def _conclude(run: Run, error: str | None, waiting: str | None) -> Batch:
    folder, start = run.folder, run.manifest.harness
    set_aside = set_aside_changes(folder.path)
    results = [_task_result(run, number, error, waiting) for number in run.manifest.by_number]
    holdout, acceptance = folder.find(Holdout, "holdout"), folder.find(Acceptance, "acceptance")
    handed_over, learned = apply(start, adopted_edits(run)), apply(start, accepted_edits(folder))
    handed_over.write(emptied(folder.path / "harness"))
    shutil.rmtree(folder.path / "candidate", ignore_errors=True)
    if candidate := (folder.path / "candidate" if acceptance and learned != handed_over else None):
        learned.write(candidate)
    failures = {failure.role: failure.reason for failure in reversed(folder.all(RoleFailure))}
    remarks = [
        *(stop.reason for stop in folder.all(EarlyStop)),
        acceptance and acceptance.reason,
        run.settings.use_grading and "The run used the tasks' own grading.",
        *(f"The {role} failed: {one_line(why, 300).rstrip('.')}." for role, why in failures.items()),
    ]
    retried = any(task.status == "failed" for task, _ in results)
    return write_batch(
        folder.path,
        "optimize",
        results,
        run.ledger.bill(),
        error=error,
        remarks=[remark for remark in remarks if remark],
        warnings=set_aside,
        holdout=holdout and _with_pay_back(run, holdout),
        candidate=candidate,
        edits=tuple(all_verdicts(folder)),
        components=_components(run),
        check_tokens=sum(run.ledger.bill(holding=key_on(n, ""))[0].total for n in run.manifest.held_out),
        budget_spent=run.gateway.budget.refused,
        resumable=bool(error or waiting or (retried and not run.settings.allow_side_effects)),
    )


def _task_result(run: Run, number: str, error: str | None, waiting: str | None) -> TaskResult:
    member, held_out = run.manifest.by_number[number], number in run.manifest.held_out
    calls = [call for call in run.ledger.rows(holding=key_on(number, "")) if call["role"] == "agent"]
    result = None
    if run.folder.find(Selection, key_on(number, "selection")):
        # Its work is done, whatever became of the rest, unless the budget never reached it.
        unreached = calls and all(call["state"] == "refused" for call in calls)
        result = None if unreached else conclude(run, number)
    elif calls or (waiting and not held_out and not member.error):
        own = next((call["error"] for call in reversed(calls) if call["error"]), "A model failed on it.")
        result = conclude(run, number, error=None if waiting else error or own, waiting=waiting)
    bill = run.ledger.bill(holding=key_on(number, ""))
    return task_result(member.name, run.folder.out(number), result, bill, member.error, held_out)


def _with_pay_back(run: Run, holdout: Holdout) -> Holdout:
    """Against the whole bill, although part of that bought the instances' deliverables."""
    tokens, usd = run.ledger.bill()
    if usd:
        unit, spent, saved = "dollars", usd, (holdout.usd_before or 0) - (holdout.usd_after or 0)
    else:
        unit, spent, saved = (
            "tokens",
            tokens.total,
            (holdout.tokens_before or 0) - (holdout.tokens_after or 0),
        )
    runs = math.ceil(spent / saved) if holdout.deploy and saved > 0 else None
    return holdout.model_copy(update={"runs_to_pay_back": runs, "pay_back_in": unit})


def _components(run: Run) -> tuple[GeneralComponent, ...]:
    """Each edit that was tried or accepted, once by its name."""
    verdicts, members = all_verdicts(run.folder), run.manifest.by_number
    accepted = {edit.name: edit for edit in accepted_edits(run.folder)}
    adopted = {edit.name for edit in adopted_edits(run)}

    def component(edit: Edit) -> GeneralComponent:
        own = [each for each in verdicts if each.edit.name == edit.name]
        helped = tuple(members[n].name for n in members if any(n in each.helped_on for each in own))
        hurt = tuple(members[n].name for n in members if any(n in each.hurt_on for each in own))
        standing: Standing = "helped_on_several" if len(helped) > max(1, 2 * len(hurt)) else "kept"
        if helped or hurt:
            reason = f"It helped on {counted(len(helped), 'task')} and hurt on {len(hurt)}."
        elif own:
            reason = f"{words(own[-1].verdict).capitalize()}. {one_line(own[-1].evidence, 120)}"
        else:
            reason = "It came from the library." if edit.origin == "case" else "It had no trial of its own."
        if edit.name not in adopted:
            standing = "left_out"
            reason += " Its harness was not shown to hold on unseen instances." * (edit.name in accepted)
        return GeneralComponent.of(edit, standing, reason, helped_on=helped, hurt_on=hurt)

    return tuple(map(component, ({each.edit.name: each.edit for each in verdicts} | accepted).values()))
