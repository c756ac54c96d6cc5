"""Turning the results of a set's tasks into its own."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from optimizer.models.ledger import Bill
from optimizer.runs.lifecycle import Command
from optimizer.runs.result import Result, Status
from optimizer.streams.answer import answer
from optimizer.streams.batch import Batch, TaskOutcome, TaskRollout
from optimizer.support.json_files import write_json
from optimizer.support.text import counted, one_line, words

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
        disputed = [f"Rollouts disagree on {dispute.point}." for dispute in result.handover.disputed]
        known = {name: getattr(result, name) for name in ("deliverables", "adopted", "basis")}
        outcome = outcome.model_copy(update={**known, "doubts": (*result.handover.doubts, *disputed)})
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
    yield f"{counted(len(batch.tasks), 'task')}: {', '.join(f'{n} {words(status)}' for status, n in counts)}."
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
        yield f"  tasks/{task.out.name}  {words(task.status):15}{task.tokens:>10,} tokens  {task.task}{note}"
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
    for each in shown:
        yield f"  {'left out' if each.standing == 'left_out' else 'kept':10}{each.name}: {each.reason}"
    if len(batch.components) > len(shown):
        yield f"  and {len(batch.components) - len(shown)} more in result.json"
