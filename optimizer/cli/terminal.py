"""A result in the terminal: what happened, what it cost, and what to do next."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from office_tasks.suite.catalog import is_builtin
from optimizer.report import PAGE
from optimizer.report.trials import Trials, by_edit
from optimizer.report.wording import BASES, TONES, agreement, harmless
from optimizer.runs.handover import Handover
from optimizer.runs.result import Result
from optimizer.streams.batch import Batch
from optimizer.support.text import clip, counted, dollars, listed, one_line, words

if TYPE_CHECKING:
    from optimizer.studies.outcome import StudyResult  # imports pandas

    Outcome = Result | Batch | StudyResult

_COLOURS = {name: {"good": "green", "warn": "yellow", "bad": "red"}[tone] for name, tone in TONES.items()}
_MOST_FILES = 8
_FINISHED = ("improved", "better_rerun", "kept_reference", "completed")
Rows = Iterator[tuple[str, Text | str]]


def print_result(result: "Outcome") -> None:
    console = Console(soft_wrap=True)
    if isinstance(result, Result):
        status = (f"{words(result.status).capitalize()}. ", f"bold {_COLOURS.get(result.status, '')}")
        heading, rows = Text.assemble(status, harmless(result.summary)), _about_run(result)
    else:
        heading, rows = Text(harmless(result.summary).rstrip()), _about_many(result)
    console.print(Text("\n").join([Text(), heading, Text()]))
    previous = ""
    for label, value in rows:
        text = value if isinstance(value, Text) else Text(harmless(value))
        console.print(Text.assemble((f"{label if label != previous else '':14}", "bold"), text))
        previous = label


def command(*arguments: str | Path) -> str:
    """A command that can be pasted into a shell."""
    return shlex.join(["harnessopt", *(_near(a) if isinstance(a, Path) else a for a in arguments)])


def _near(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _about_run(result: Result) -> Rows:
    if result.reference and result.reference.edits:
        yield "Library", f"started with {', '.join(result.reference.edits)}"
    yield from (("Edits", _about_edit(trials, result.adopted)) for trials in by_edit(result.edits))
    if result.confirmed_by is not None:
        yield from (("Reruns", line) for line in agreement(result.confirmed_by, len(result.rollouts)))
    if result.winner and result.status in _FINISHED:
        yield "Basis", f"{result.basis}: {BASES[result.basis]}"
    for path in result.deliverables[:_MOST_FILES]:
        yield "Deliverables", _near(path).replace("\n", " ")
    if len(result.deliverables) > _MOST_FILES:
        yield "Deliverables", f"and {len(result.deliverables) - _MOST_FILES} more"
    yield from _about_handover(result.handover)
    if patch := _patch(result):
        yield "Patch", _near(patch)
    if result.adopted:
        yield "Harness", f"{_near(result.out / 'harness')}, with {', '.join(result.adopted)}"
    yield from _bill(result)
    if (reference := result.reference) and result.tokens.total > reference.tokens > 0:
        times = result.tokens.total / reference.tokens
        yield "Bill", f"{times:.1f} times the reference rollout's {reference.tokens:,}"
    yield from (("Warning", warning) for warning in result.warnings)
    yield from _page(result)
    yield from (("Next", each) for each in _next_commands(result))


def _about_handover(handover: Handover) -> Rows:
    if handover.changed:
        yield "Changed", listed(handover.changed, _MOST_FILES)
    if handover.deleted:
        yield "Deleted", f"{listed(handover.deleted, _MOST_FILES)} (in the agent's copy; yours are untouched)"
    yield from (("Agent says", line) for line in clip(handover.message, 2000).splitlines() if line.strip())
    yield from (("Checks", one_line(check, 200)) for check in handover.checks)
    yield from (("Doubts", " ".join(clip(doubt, 600).split())) for doubt in handover.doubts)
    for dispute in handover.disputed:
        yield "Disputed", one_line(dispute.point, 200)
        yield from (("Disputed", f"  {who}: {one_line(what, 200)}") for who, what in dispute.said.items())


def _about_edit(trials: Trials, adopted: tuple[str, ...]) -> Text:
    best = trials.best
    if best.verdict == "helped":
        why = "" if best.edit.name in adopted else "Not kept."
    else:
        why = one_line(harmless(best.evidence), 70)
    note = ". ".join(filter(None, [trials.tally, why]))
    verdict = (f"{words(best.verdict):11}", _COLOURS.get(best.verdict, ""))
    return Text.assemble(verdict, one_line(harmless(best.edit.name)), (f"  ({note})" if note else "", "dim"))


def _about_many(result: "Batch | StudyResult") -> Rows:
    yield from _bill(result)
    yield "Folder", _near(result.out)
    yield from _page(result)
    if result.resumable if isinstance(result, Batch) else result.missing:
        yield "Next", command("resume", result.out)
    elif not isinstance(result, Batch):
        yield "Next", command("analyze", result.out)
    else:
        yield from (("Next", each) for each in _next_for_set(result))


def _next_for_set(batch: Batch) -> Iterator[str]:
    names = [task.task for task in batch.tasks]
    if all(map(is_builtin, names)) and (whole := _as_one_name(names)):
        yield command("score", whole, batch.out)
    elif delivered := [path for task in batch.tasks for path in task.deliverables]:
        yield command("read", delivered[-1])
    if batch.adopted:
        family, _, seed = names[-1].rpartition("@")
        new = [f"{family}@{int(seed) + 1}"] if is_builtin(names[-1]) and seed.isdigit() else ["TASK"]
        yield command("run", *new, "--harness", batch.out / "harness")
        if not batch.holdout or batch.holdout.deploy:
            yield _export(batch.out)


def _as_one_name(names: list[str]) -> str | None:
    """A name for built-in tasks of one suite. `score` passes over whatever else it stands for."""
    families, _, seeds = zip(*(name.rpartition("@") for name in names), strict=True)
    groups = set(families) if len(set(families)) == 1 else {each.partition("/")[0] for each in families}
    if len(groups) > 1 or not all(map(str.isdigit, seeds)):
        return None
    low, high = min(map(int, seeds)), max(map(int, seeds))
    return f"{groups.pop()}@{low}" + f"-{high}" * (high > low)


def _bill(result: "Outcome") -> Rows:
    tokens = result.tokens
    roles = ", ".join(f"{role} {count:,}" for role, count in tokens.by_role.items() if count)
    yield "Bill", f"{tokens.total:,} tokens{f' ({roles})' if roles else ''}, cost {dollars(result.usd)}"
    if tokens.estimated_calls:
        yield "Bill", f"estimated for {counted(tokens.estimated_calls, 'call')} that reported no usage"
    if tokens.lost_calls:
        most = f"{tokens.lost_tokens:,} tokens" + (f", {dollars(tokens.lost_usd)}" if tokens.lost_usd else "")
        held = f" (at most {most}, which a budget counts)" if tokens.lost_tokens else ""
        yield "Bill", f"without {counted(tokens.lost_calls, 'call')} lost to a time-out or interruption{held}"


def _page(result: "Outcome") -> Rows:
    if (result.out / PAGE).is_file():
        yield "Report", _near(result.out / PAGE)


def _next_commands(result: Result) -> Iterator[str]:
    if result.status in ("failed", "waiting_for_editor"):
        yield command("resume", result.out)
        return
    if result.status == "no_deliverable":
        if result.winner:
            yield command("diagnose", result.out / "rollouts" / result.winner)
        return
    if is_builtin(result.task):
        yield command("score", result.task, result.out)
    elif result.deliverables and not _patch(result):
        yield command("read", result.deliverables[0])
    if result.adopted:
        yield _export(result.out)
    if patch := _patch(result):
        yield shlex.join(["git", "apply", _near(patch)])


def _patch(result: Result) -> Path | None:
    patch = result.out / "changes.patch"
    return patch if patch.is_file() and patch.stat().st_size else None


def _export(out: Path) -> str:
    return command("export", out / "harness", "--to", "claude", "--into", ".", "--dry-run")
