"""Turning a stream's runs into its result."""

from collections import Counter
from collections.abc import Iterator, Sequence

from optimizer.runs.result import Result, Status
from optimizer.streams.batch import Batch, GeneralComponent, TaskOutcome, TaskRollout
from optimizer.streams.candidates import TrialResult
from optimizer.streams.folder import Slot, StreamFolder, bill_of
from optimizer.support.json_files import write_json
from optimizer.support.text import counted, one_line, words

_PRECEDENCE: tuple[Status, ...] = (
    "waiting_for_editor",
    "improved",
    "better_rerun",
    "kept_reference",
    "completed",
    "no_deliverable",
    "failed",
)
"""A stream has the first of these that any of its tasks has."""
_MOST_LINES = 20


def conclude(
    folder: StreamFolder,
    components: tuple[GeneralComponent, ...],
    error: str | None,
    budget_spent: bool,
    broken_checks: Sequence[str],
) -> Batch:
    results = {slot: slot.outcome() for slot in folder.slots}
    tasks = tuple(_outcome(slot, result) for slot, result in results.items())
    statuses = {task.status for task in tasks}
    known = [result for result in results.values() if result]
    tokens, usd = folder.bill()
    batch = Batch(
        status="failed" if error else next((s for s in _PRECEDENCE if s in statuses), "no_deliverable"),
        summary="",
        out=folder.path,
        tasks=tasks,
        components=components,
        rollouts=tuple(
            TaskRollout(task=slot.name, **dict(rollout))
            for slot, result in results.items()
            if result
            for rollout in (*result.rollouts, *(trial.rollout for trial in slot.all(TrialResult)))
        ),
        tokens=tokens,
        usd=usd,
        check_tokens=bill_of(slot.check_ledger for slot in folder.slots)[0].total,
        budget_spent=budget_spent,
        resumable=bool(error or broken_checks or statuses & {"failed", "waiting_for_editor"}),
        warnings=tuple(dict.fromkeys([*(w for result in known for w in result.warnings), *broken_checks])),
        error=error,
    )
    paragraphs = [_headline(batch, known), _task_lines(batch)]
    if folder.plan.command == "optimize":
        paragraphs.append(_harness_lines(batch))
    paragraphs.append(f"Warning: {warning}" for warning in batch.warnings[:_MOST_LINES])
    batch = batch.model_copy(update={"summary": "\n\n".join(filter(None, map("\n".join, paragraphs)))})
    write_json(folder.result, batch)
    return batch


def _outcome(slot: Slot, result: Result | None) -> TaskOutcome:
    tokens, usd = bill_of([slot.ledger])
    unfinished = "failed" if slot.manifest_file.exists() else "not_started"
    return TaskOutcome(
        task=slot.name,
        status="failed" if slot.error else result.status if result else unfinished,
        out=slot.path,
        deliverables=result.deliverables if result else (),
        adopted=result.adopted if result else (),
        tokens=tokens.total,
        usd=usd,
        error=slot.error or (result.error if result else None),
    )


def _headline(batch: Batch, results: Sequence[Result]) -> Iterator[str]:
    counts = Counter(task.status for task in batch.tasks).most_common()
    yield f"{counted(len(batch.tasks), 'task')}: {', '.join(f'{n} {words(status)}' for status, n in counts)}."
    if batch.error:
        yield "The stream stopped, because a model could not be used."
    if batch.budget_spent:
        yield "The budget ran out; this is the best result so far."
    for role, failures in Counter(role for result in results for role in result.failed_roles).items():
        yield f"The {role} failed on {counted(failures, 'task')}."
    waiting = [result for result in results if result.status == "waiting_for_editor"]
    yield from (result.summary.replace(f"resume {result.out}", f"resume {batch.out}") for result in waiting)
    if batch.resumable and not waiting:
        yield "`harnessopt resume` on this folder tries again what broke off."


def _task_lines(batch: Batch) -> Iterator[str]:
    """Where there are too many, those that failed come first."""
    begun = [task for task in batch.tasks if task.status != "not_started"]
    shown = sorted(begun, key=lambda task: task.status != "failed")[:_MOST_LINES]
    for task in sorted(shown, key=lambda task: task.out):
        why = f": {one_line(task.error, 200)}" if task.error else ""
        yield f"  tasks/{task.out.name}  {words(task.status):15}{task.tokens:>10,} tokens  {task.task}{why}"
    if len(begun) > len(shown):
        yield f"  and {len(begun) - len(shown)} more in result.json"


def _harness_lines(batch: Batch) -> Iterator[str]:
    if batch.adopted:
        yield f"harness/ is the starting harness with {counted(len(batch.adopted), 'component')} more."
    else:
        yield "harness/ is the starting harness: no component was shown to hold beyond one task."
    shown = sorted(batch.components, key=lambda each: each.standing == "left_out")[:_MOST_LINES]
    for each in shown:
        yield f"  {'left out' if each.standing == 'left_out' else 'kept':10}{each.name}: {each.reason}"
    if len(batch.components) > len(shown):
        yield f"  and {len(batch.components) - len(shown)} more in result.json"
    if batch.check_tokens:
        yield f"The checks took {batch.check_tokens:,} of the tokens billed."
