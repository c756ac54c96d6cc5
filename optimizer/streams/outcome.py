"""Turning the results of a set's tasks into its own."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from optimizer.models.ledger import Bill
from optimizer.rollouts.folder import RunFolder
from optimizer.runs.lifecycle import Command
from optimizer.runs.not_kept import why_not_kept
from optimizer.runs.outcome import ONLY_WORDS
from optimizer.runs.result import Result, Status
from optimizer.streams.answer import answer, outcome_in_words
from optimizer.streams.batch import Batch, TaskOutcome, TaskRollout
from optimizer.support.json_files import write_json
from optimizer.support.text import counted, dollars, one_line

TaskResult = tuple[TaskOutcome, Result | None]
_PRECEDENCE: tuple[Status, ...] = (
    "waiting_for_editor",
    "improved",
    "better_rerun",
    "kept_reference",
    "completed",
    "no_deliverable",
    "failed",
)
"""A set has the first of these that any of its tasks has."""
_MOST_LINES = 20


def task_result(
    name: str, out: Path, result: Result | None, bill: Bill, error: str | None, held_out: bool = False
) -> TaskResult:
    outcome = TaskOutcome(
        task=name,
        status="failed" if error else result.status if result else "not_started",
        out=out,
        held_out=held_out,
        tokens=bill[0].total,
        usd=bill[1],
        error=error or (result.error if result else None),
    )
    if result:
        disputed = [f"Attempts disagree on {dispute.point}." for dispute in result.handover.disputed]
        only_words = [ONLY_WORDS] * (result.summary.startswith(ONLY_WORDS) and result.basis == "unverified")
        copied = "deliverables", "adopted", "basis", "below_full_marks"
        known = {name: getattr(result, name) for name in copied}
        doubts = *only_words, *disputed, *result.handover.doubts
        outcome = outcome.model_copy(update={**known, "doubts": doubts})
    return outcome, result


def write_batch(
    out: Path,
    command: Command,
    results: Sequence[TaskResult],
    bill: Bill,
    *,
    error: str | None,
    remarks: Sequence[str] = (),
    warnings: Sequence[str] = (),
    **fields: Any,
) -> Batch:
    """`remarks` go into the summary, and `fields` into the batch as they are."""
    statuses = {task.status for task, _ in results}
    known = [result for _, result in results if result]
    fields.setdefault("resumable", bool(error or statuses & {"failed", "waiting_for_editor"}))
    batch = Batch(
        status="failed" if error else next((s for s in _PRECEDENCE if s in statuses), "no_deliverable"),
        summary="",
        out=out,
        command=command,
        harness=out / "harness",
        tasks=tuple(task for task, _ in results),
        rollouts=tuple(TaskRollout(task=each.task, **dict(r)) for each in known for r in each.rollouts),
        tokens=bill[0],
        usd=bill[1],
        warnings=tuple(dict.fromkeys([*(w for result in known for w in result.warnings), *warnings])),
        error=error,
        **fields,
    )
    paragraphs = [
        answer(batch),
        [*_headline(batch, known), *remarks],
        _task_lines(batch),
        _doubt_lines(batch),
        _component_lines(batch),
        (f"Warning: {warning}" for warning in batch.warnings[:_MOST_LINES]),
    ]
    batch = batch.model_copy(update={"summary": "\n\n".join(filter(None, map("\n".join, paragraphs)))})
    write_json(out / "result.json", batch)
    return batch


def _headline(batch: Batch, results: Sequence[Result]) -> Iterator[str]:
    counts = Counter(task.status for task in batch.tasks).most_common()
    outcomes = ", ".join(f"{count} {outcome_in_words(status)}" for status, count in counts)
    yield f"{counted(len(batch.tasks), 'task')}: {outcomes}."
    if batch.error:
        yield "The work stopped, because a model could not be used."
    if batch.budget_spent:
        yield "The budget ran out; this is the best result so far."
    for role, failures in Counter(role for result in results for role in result.failed_roles).items():
        yield f"The {role} failed on {counted(failures, 'task')}."
    waiting = [result for result in results if result.status == "waiting_for_editor"]
    yield from dict.fromkeys(
        each.summary.replace(f"resume {each.out}", f"resume {batch.out}") for each in waiting
    )
    if batch.resumable and not waiting:
        yield "`harnessopt resume` on this folder tries again what broke off."


def _task_lines(batch: Batch) -> Iterator[str]:
    """Where there are too many, those that delivered nothing come first."""
    begun = [task for task in batch.tasks if task.status != "not_started"]
    shown = sorted(begun, key=lambda task: task.status not in ("failed", "no_deliverable"))[:_MOST_LINES]
    for task in sorted(shown, key=lambda task: task.out):
        note = " (held out)" * task.held_out + (f": {one_line(task.error, 200)}" if task.error else "")
        outcome = outcome_in_words(task.status) + f", {task.basis}" * task.has_delivered
        spent = dollars(task.usd) if batch.usd else f"{task.tokens:,} tokens"
        yield f"  tasks/{task.out.name}  {outcome:30}{spent:>15}  {task.task}{note}"
    if len(begun) > len(shown):
        yield f"  and {len(begun) - len(shown)} more in result.json"


def _doubt_lines(batch: Batch) -> Iterator[str]:
    if doubted := [task for task in batch.tasks if task.doubts]:
        yield f"There are doubts about {counted(len(doubted), 'task')}:"
    for task in doubted:
        yield f"  tasks/{task.out.name}  {task.task}: {one_line(' '.join(task.doubts), 200)}"


def _component_lines(batch: Batch) -> Iterator[str]:
    shown = sorted(batch.components, key=lambda each: each.standing == "left_out")[:_MOST_LINES]
    if shown:
        yield "Edits:"
    helped = {each.edit.name: each.edit for each in batch.edits if each.verdict == "helped"}
    for each in shown:
        kept = each.standing != "left_out"
        why = (
            why_not_kept(RunFolder(batch.out), helped[each.name]) if each.name in helped and not kept else ""
        )
        reason = each.reason if why in each.reason else f"{each.reason} {why}"
        yield f"  {'kept' if kept else 'left out':10}{each.name}: {reason}"
    if len(batch.components) > len(shown):
        yield f"  and {len(batch.components) - len(shown)} more in result.json"
