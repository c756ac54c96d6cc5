"""A result in the terminal: what happened, what it cost, and what to do next."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from office_tasks.suite.catalog import is_builtin
from optimizer.report import PAGE
from optimizer.report.attempts import Attempts
from optimizer.report.costs import cost
from optimizer.report.edits import EditView, edit_views
from optimizer.report.names import renamed
from optimizer.report.reasons import Rivalry, rivalries
from optimizer.report.set_summary import set_summary
from optimizer.report.summary import Summary, run_summary
from optimizer.report.wording import TONES, fitted, harmless
from optimizer.rollouts.folder import locate
from optimizer.runs.result import Result
from optimizer.streams.batch import Batch
from optimizer.support.secrets import without_secrets
from optimizer.support.text import clip, counted, dollars, one_line, words

if TYPE_CHECKING:
    from optimizer.studies.outcome import StudyResult  # imports pandas

    Outcome = Result | Batch | StudyResult

_COLOURS = {"good": "green", "warn": "yellow", "bad": "red", "plain": ""}
_MOST_FILES = 8
_ROOM = 900
"""Characters for one row of evidence. The page has the rest."""
Rows = Iterator[tuple[str, Text | str]]


def print_result(result: "Outcome") -> None:
    console = Console(soft_wrap=True)
    if isinstance(result, Result):
        heading, rows = _run(result)
    elif isinstance(result, Batch):
        heading, rows = Text(harmless(renamed(result.summary)).rstrip()), _about_set(result)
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


def _run(result: Result) -> tuple[Text, Rows]:
    folder, number = locate(result.out)
    attempts = Attempts(folder, number, result)
    rivals = rivalries(attempts)
    summary = run_summary(attempts, folder.manifest(), rivals)
    verdict = (f"{summary.verdict.label}. ", f"bold {_COLOURS[summary.verdict.tone]}")
    heading = Text.assemble(verdict, harmless(" ".join([summary.headline, *summary.remarks])))
    return heading, chain(_answers(summary, result), _details(attempts, rivals))


def _answers(summary: Summary, result: Result) -> Rows:
    yield from _rows("Asked", [summary.asked], 300)
    for path in result.deliverables[:_MOST_FILES]:
        changed = path.relative_to(result.out / "deliverables").as_posix() in result.handover.changed
        yield "Delivered", _near(path).replace("\n", " ") + " (your file, changed)" * changed
    if len(result.deliverables) > _MOST_FILES:
        yield "Delivered", f"and {len(result.deliverables) - _MOST_FILES} more"
    yield from _rows("Delivered", summary.delivered)
    said = clip(result.handover.message, 2000).splitlines()
    yield from (("Agent says", line) for line in said if line.strip())
    yield from _rows("Better", summary.better)
    yield from _rows("How sure", summary.sure, 3 * _ROOM)
    yield from _rows("Disputed", summary.disputed, 3 * _ROOM)
    yield from _bill(result)
    yield from _rows("Bill", summary.cost[1:])


def _rows(label: str, lines: Sequence[str], room: int = _ROOM, longest: int | None = None) -> Rows:
    shown = fitted([without_secrets(line) for line in lines], room, longest)
    yield from ((label, line) for line in shown)
    if len(lines) > len(shown):
        yield label, f"and {len(lines) - len(shown)} more in the report"


def _details(attempts: Attempts, rivals: dict[str, Rivalry]) -> Rows:
    result = attempts.result
    later = {id: each for id, each in rivals.items() if attempts.first and id != attempts.first.id}
    yield from _rows("Not chosen", [each.reasons[0] for each in later.values()], longest=240)
    if result.reference and result.reference.edits:
        yield "Library", f"started with {', '.join(result.reference.edits)}"
    tried = {finding.edit.name for finding in result.edits}
    for view in edit_views(attempts.folder, result.edits, result.adopted):
        if view.finding.edit.name in tried:
            yield "Edits", _about_edit(view, attempts)
    if patch := _patch(result):
        yield "Patch", _near(patch)
    if result.adopted:
        yield "Harness", f"{_near(result.out / 'harness')}, with {', '.join(result.adopted)}"
    yield from (("Warning", warning) for warning in result.warnings)
    yield from _page(result)
    yield from (("Next", each) for each in _next_commands(result))


def _about_edit(view: EditView, attempts: Attempts) -> Text:
    best = view.finding
    if best.verdict == "helped":
        why = view.why_not and f"Not kept. {view.why_not}"
    else:
        why = one_line(harmless(attempts.renamed(best.evidence)), 70)
    note = ". ".join(filter(None, [view.tally, why]))
    verdict = (f"{words(best.verdict):11}", _COLOURS[TONES.get(best.verdict, "plain")])
    return Text.assemble(verdict, one_line(harmless(best.edit.name)), (f"  ({note})" if note else "", "dim"))


def _about_set(batch: Batch) -> Rows:
    """What the stored summary, which stands above, does not say."""
    summary = set_summary(batch.out, batch)
    yield from _rows("Asked", [summary.asked], 300)
    yield from _rows("Delivered", summary.delivered)
    yield from _rows("Better", summary.better)
    yield from _rows("How sure", summary.sure[1:] if batch.holdout else summary.sure)
    yield from _about_many(batch)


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
    # A study bills each arm as if it had run alone, which is more than its answer says was spent.
    shared = not isinstance(result, Result | Batch) and result.spent_tokens < tokens.total
    how = f" ({roles})" * bool(roles) + ", without sharing runs" * shared
    yield "Bill", cost(result.usd, tokens.total) + how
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
