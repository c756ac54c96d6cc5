"""What a reader needs first about a set of tasks. The page and the terminal both show this."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from optimizer.evaluate.evidence import Basis
from optimizer.loop.measure import BY_FORM
from optimizer.loop.records import Holdout
from optimizer.report.attempts import Attempts
from optimizer.report.costs import cost
from optimizer.report.names import renamed
from optimizer.report.reasons import rivalries
from optimizer.report.summary import Summary
from optimizer.report.wording import Verdict, trust
from optimizer.rollouts.folder import RunFolder
from optimizer.runs.result import Result
from optimizer.streams.answer import advice, pay_back
from optimizer.streams.batch import Batch, TaskOutcome
from optimizer.support.json_files import read_json
from optimizer.support.text import counted, listed

_BASES: dict[Basis, str] = {
    "checked": "tested by your own check or grading",
    "judged": "judged by a model",
    "agreed": "backed only by agreement",
    "unverified": "that nothing confirms",
}
"""The strongest first."""
_STOPPED = {
    "failed": "The work broke off before it had finished.",
    "waiting_for_editor": "The run waits for your edits.",
}


def set_summary(path: Path, batch: Batch) -> Summary:
    """`path` is where the set's folder lies now."""
    holdout, delivered = batch.holdout, [task for task in batch.tasks if task.has_delivered]
    share = f"{len(delivered)} of {counted(len(batch.tasks), 'task')}"
    files = list(dict.fromkeys(file.name for task in delivered for file in task.deliverables))
    outcome = _STOPPED.get(batch.status, f"Got results for {share}.")
    paid_back = [pay_back(holdout)] if holdout and holdout.deploy else []
    return Summary(
        verdict=_advised(batch, holdout) if holdout else _weakest(batch, delivered),
        headline=advice(batch, holdout)[0] if holdout else outcome,
        remarks=[renamed(line) for line in _remarks(batch)],
        asked=_asked(path, batch),
        delivered=[*_harness(batch), f"Results for {share}{f': {listed(files, 2)}' if files else ''}."],
        better=list(_better(RunFolder(path), batch, holdout)) if holdout and holdout.better else [],
        sure=[*([holdout.reason] if holdout else []), *_bases(delivered)],
        disputed=list(_doubts(batch)),
        cost=[f"{cost(batch.usd, batch.tokens.total)}.", *paid_back],
    )


def task_verdict(task: TaskOutcome) -> Verdict:
    return trust(task.status, task.basis, doubted=bool(task.doubts), below_full_marks=task.below_full_marks)


def _advised(batch: Batch, holdout: Holdout) -> Verdict:
    if not holdout.deploy:
        return Verdict("Unproved" if batch.adopted else "Do not deploy", "warn")
    if holdout.measure == BY_FORM:
        return Verdict("Check first", "warn")
    if holdout.is_thin:
        return Verdict("Deploy, on thin evidence", "plain")
    checked = all(task.basis == "checked" for task in batch.tasks if task.held_out)
    return Verdict("Deploy", "good" if checked else "plain")


def _weakest(batch: Batch, delivered: list[TaskOutcome]) -> Verdict:
    """A set with no holdout is as trustworthy as its weakest task."""
    if not delivered or batch.status in _STOPPED:
        return trust(batch.status, "unverified", doubted=False)
    if len(delivered) < len(batch.tasks):
        return Verdict("Partly delivered", "warn")
    basis = max((task.basis for task in delivered), key=list(_BASES).index)
    doubted, below = any(task.doubts for task in delivered), any(task.below_full_marks for task in delivered)
    return trust(batch.status, basis, doubted=doubted, below_full_marks=below)


def _remarks(batch: Batch) -> list[str]:
    """The lines of the stored summary that follow the count of the tasks."""
    count = f"{counted(len(batch.tasks), 'task')}:"
    return next((part for part in batch.summary.split("\n\n") if part.startswith(count)), "").splitlines()[1:]


def _asked(path: Path, batch: Batch) -> str:
    # An optimized set is one run, and a stream has one for each task.
    places = [path, *(path / "tasks" / task.out.name for task in batch.tasks)]
    runs = [run for run in map(RunFolder, places) if run.manifest_file.is_file()]
    asked = [member.task.instruction for run in runs for member in run.manifest().by_number.values()]
    count, asked = counted(len(batch.tasks), "task"), [text for text in asked if text]
    if not asked:
        return f"{count}: {listed([task.task for task in batch.tasks])}"
    return f"{count}, {'each' if len(set(asked)) == 1 else 'such as'}: {asked[0]}"


def _harness(batch: Batch) -> Iterator[str]:
    what = "harness (the instructions and tools that the agent works with)"
    if batch.adopted:
        yield f"A learned {what}, with {counted(len(batch.adopted), 'edit')}."
    elif batch.command != "run":
        yield f"Your starting {what}, unchanged."


def _better(folder: RunFolder, batch: Batch, holdout: Holdout) -> Iterator[str]:
    """In words, from the first held-out task on which the learned harness scored higher."""
    names = [pair.instance for pair in holdout.pairs if pair.after > pair.before]
    number = next(task.out.name for task in batch.tasks if task.held_out and task.task in names)
    if (stored := folder.out(number) / "result.json").is_file():
        sides = "the starting harness", "the learned harness"
        attempts = Attempts(folder, number, read_json(stored, Result), sides)
        if attempts.first and (rivalry := rivalries(attempts).get(attempts.first.id)):
            yield from rivalry.reasons


def _bases(delivered: list[TaskOutcome]) -> Iterator[str]:
    """The weakest first, since the last may be folded away."""
    if below := sum(task.below_full_marks for task in delivered):
        yield f"Results below full marks in your metric or grading: {below} of {len(delivered)}."
    counts = Counter(task.basis for task in delivered)
    for basis in (basis for basis in reversed(_BASES) if basis in counts):
        yield f"Results {_BASES[basis]}: {counts[basis]} of {len(delivered)}."


def _doubts(batch: Batch) -> Iterator[str]:
    doubted = [task for task in batch.tasks if task.doubts]
    if len(doubted) > 1:
        yield f"{len(doubted)} of {len(batch.tasks)} tasks have some."
    yield from (f"{task.task}: {renamed(' '.join(task.doubts))}" for task in doubted)
