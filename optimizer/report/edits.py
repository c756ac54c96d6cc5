"""Every edit of a run, with its diff."""

from collections.abc import Sequence
from typing import NamedTuple

from harness_components.edit import Edit, apply
from harness_components.harness import Harness, HarnessError
from optimizer.loop.records import Attempt, EditVerdict, all_attempts
from optimizer.report.trials import by_edit
from optimizer.rollouts.folder import RunFolder
from optimizer.runs.not_kept import why_not_kept


class EditView(NamedTuple):
    finding: EditVerdict
    diff: dict[str, str]
    kept: bool
    tally: str
    why_not: str
    """Empty unless it helped and yet was not kept."""


def edit_views(folder: RunFolder, verdicts: Sequence[EditVerdict], adopted: Sequence[str]) -> list[EditView]:
    """Those that were kept come first."""
    start, attempts = folder.manifest().harness, all_attempts(folder)
    standing = {attempt.id: attempt.kept for attempt in attempts}
    probed = {finding.edit.name for finding in verdicts if finding.verdict != "invalid"}
    findings = [*verdicts, *_unprobed(attempts, probed)]
    # A name may stand for several drafts, and only one that helped can be the kept one.
    helped = {finding.edit.name for finding in findings if finding.verdict == "helped"}
    views = []
    for trials in by_edit(findings):
        best, name = trials.best, trials.best.edit.name
        diff = harness_diff(
            apply(start, standing.get((best.rollout or "").partition("@")[0], ())), [best.edit]
        )
        kept = name in adopted and (best.verdict == "helped" or name not in helped)
        why_not = why_not_kept(folder, best.edit) if best.verdict == "helped" and not kept else ""
        views.append(EditView(best, diff, kept, trials.tally, why_not))
    return sorted(views, key=lambda view: not view.kept)


def _unprobed(attempts: Sequence[Attempt], ruled_on: set[str]) -> list[EditVerdict]:
    found: dict[str, EditVerdict] = {}
    for attempt in attempts:
        why = {
            "reference": "The library supplied it before the first attempt; this run did not test it.",
            "probe": "Its trial did not finish.",
            "final": "It went into an attempt with the chosen edits, with no trial of its own.",
        }[attempt.stage]
        for edit in attempt.edits:
            if edit.name not in ruled_on:
                unprobed = EditVerdict(edit=edit, verdict="untested", evidence=why, round=attempt.round)
                found.setdefault(edit.name, unprobed)
    return list(found.values())


def harness_diff(before: Harness, edits: Sequence[Edit]) -> dict[str, str]:
    """Each changed file's diff, without its header."""
    try:
        after = apply(before, edits)
    except HarnessError:  # a refused edit may not apply at all; it is shown as written
        before = Harness(files={path: text for edit in edits for path, text in edit.removes.items()})
        after = Harness(files={path: text for edit in edits for path, text in edit.added.items()})
    diffs = {path: _only(before, path).diff(_only(after, path)) for path in before.files | after.files}
    return {path: diff.partition("\n@@")[2].partition("\n")[2] for path, diff in diffs.items() if diff}


def _only(harness: Harness, path: str) -> Harness:
    return Harness(files={path: harness.files.get(path, "")})
