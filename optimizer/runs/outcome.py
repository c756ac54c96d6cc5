"""Turning a run's records into its output folder and its result."""

import shutil
from pathlib import Path

from harness_components.edit import Edit, apply
from optimizer.agents.workdir import copy_files
from optimizer.disclosure import disclosure_card
from optimizer.loop.agreement import goes_by_agreement, grouped
from optimizer.loop.faults import disqualification, is_clean
from optimizer.loop.records import Archive, Attempt, Proposal, Recall, Selection, findings, status_of
from optimizer.rollouts.folder import RunFolder, new_id
from optimizer.rollouts.run import Run
from optimizer.runs.events import RESULT
from optimizer.runs.result import Result, RolloutSummary, Status
from optimizer.sandbox.patch import make_patch
from optimizer.sandbox.workspace import is_repository
from optimizer.support.json_files import write_json
from optimizer.support.text import listed
from optimizer.trajectory.types import Rollout

_SENTENCES: dict[Status, str] = {
    "improved": "Edits helped, and the rollout that had them won.",
    "better_rerun": "A later rollout won, but not through an edit, so none is kept.",
    "kept_reference": "No rollout clearly beat the reference, so the reference ships.",
    "completed": "The agent delivered.",
    "no_deliverable": "No rollout delivered what the task asks for.",
    "failed": "The run broke off.",
    "waiting_for_editor": "The run waits for your edits.",
}


def conclude(run: Run, *, error: str | None = None, waiting: str | None = None) -> Result:
    """Write the output folder. A run that broke off or waits still hands over its first usable work."""
    folder = run.folder
    attempts = sorted((a for a in folder.all(Attempt) if folder.has_rollout(a.id)), key=lambda a: a.order)
    selection = next(iter(folder.all(Selection)), None)
    archive = next(iter(folder.all(Archive)), None)
    usable_first = sorted(attempts, key=lambda attempt: bool(disqualification(folder.rollout(attempt.id))))
    chosen = next((a for a in usable_first if not selection or a.id == selection.winner), None)
    winner = folder.rollout(chosen.id) if chosen else None
    set_aside = _set_aside_changes(folder)
    deliverables = _deliver(run, winner)
    status = "failed" if error else "waiting_for_editor" if waiting else _status(run, chosen)
    adopted = archive.adopted if archive else chosen.kept if chosen else ()
    _replace(folder.path / "harness")
    apply(run.manifest.harness, adopted).write(folder.path / "harness")
    failures = [proposal.failure for proposal in folder.all(Proposal) if proposal.failure]
    fault = disqualification(winner) if winner and winner.deliverables else None
    so_far = "; this is the best result so far" if deliverables else ""
    remarks = [
        *([f"What ships has a fault: {fault.rstrip('.')}."] if fault else []),
        *([f"The editor failed: {failures[0]}."] if failures else []),
        *([f"The budget ran out{so_far}."] if run.gateway.budget.refused else []),
    ]
    tokens, usd = run.ledger.bill()
    result = Result(
        status=status,
        summary=" ".join(filter(None, [_SENTENCES[status], waiting, *remarks])),
        task=run.manifest.name,
        out=folder.path,
        deliverables=deliverables,
        winner=winner and winner.id,
        selection=selection,
        confirmed_by=_confirmed_by(run, winner, attempts) if selection and winner and not fault else None,
        rollouts=tuple(summarize(run, attempt.id, attempt.edits) for attempt in attempts),
        edits=tuple(findings(folder)),
        adopted=tuple(edit.name for edit in adopted),
        recalled=tuple(case.id for each in folder.all(Recall) for case in each.cases),
        case=archive.case if archive else None,
        tokens=tokens,
        usd=usd,
        budget_spent=run.gateway.budget.refused,
        editor_failed=bool(failures),
        warnings=_warnings(run) + _overflow(run, winner) + set_aside,
        error=error,
        disclosure=disclosure_card(folder),
    )
    write_json(folder.result, result)
    run.tell(RESULT, "done", status.replace("_", " "))
    return result


def _confirmed_by(run: Run, winner: Rollout, attempts: list[Attempt]) -> tuple[str, ...] | None:
    if not winner.deliverables or run.recipe.rerun_tokens is not None or not goes_by_agreement(run):
        return None
    others = (run.folder.rollout(attempt.id) for attempt in attempts if attempt.id != winner.id)
    return tuple(rollout.id for rollout in grouped([winner, *filter(is_clean, others)])[0][1:])


def _warnings(run: Run) -> tuple[str, ...]:
    records: list[Recall | Archive] = [*run.folder.all(Recall), *run.folder.all(Archive)]
    recorded = [warning for record in records for warning in record.warnings]
    assumed = [
        f"{model.label} was taken to have {model.context_window:,} tokens of context; set --context-window."
        for model in (run.resources.model, run.resources.editor)
        if model.assumed_context
    ]
    if left_out := run.manifest.left_out:
        recorded.append(
            f"Left out as key files or as ignored by git: {listed(left_out, 20)}. "
            "To include one, give it with an --input of its own, or under `include` in task.toml."
        )
    return tuple(dict.fromkeys([*run.profiles.notes, *recorded, *assumed]))


def _overflow(run: Run, winner: Rollout | None) -> tuple[str, ...]:
    """Only the provider's own words tell a small context from a small quota."""
    calls = run.ledger.rows(winner.id) if winner and winner.trajectory.stop == "overflow" else []
    return tuple(call["error"] for call in calls[-1:] if call["error"])


def _status(run: Run, winner: Attempt | None) -> Status:
    status = status_of(run.folder, winner) if winner else "no_deliverable"
    return "completed" if run.manifest.command == "run" and status == "kept_reference" else status


def _deliver(run: Run, winner: Rollout | None) -> tuple[Path, ...]:
    target = _replace(run.folder.path / "deliverables")
    if not winner:
        return ()
    copy_files(winner.files, winner.deliverables, target)
    if is_repository(run.task.inputs):
        patch = make_patch(run.task.inputs, winner.files, run.manifest.left_out)
        (run.folder.path / "changes.patch").write_bytes(patch)
    return tuple(target / name for name in winner.deliverables)


def _set_aside_changes(folder: RunFolder) -> tuple[str, ...]:
    """What a failed or waiting run handed over is to be replaced, but the user may have worked on it."""
    if not folder.result.exists():
        return ()
    handed_over, warnings = folder.result.stat().st_mtime_ns, []
    for place in (folder.path / "deliverables", folder.path / "harness"):
        if any(file.is_file() and file.stat().st_ctime_ns > handed_over for file in place.rglob("*")):
            aside = place.rename(place.with_name(f"{place.name}-{new_id()}"))
            warnings.append(
                f"{place.name}/ was changed after the run had stopped, and is kept as {aside.name}/."
            )
    return tuple(warnings)


def _replace(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def summarize(run: Run, rollout_id: str, edits: tuple[Edit, ...]) -> RolloutSummary:
    rollout = run.folder.rollout(rollout_id)
    tokens, usd = run.ledger.bill(rollout_id)
    return RolloutSummary(
        **rollout.model_dump(include={"id", "stage", "files", "harness", "deliverables", "signals", "error"}),
        edits=tuple(edit.name for edit in edits),
        steps=len(rollout.trajectory.steps),
        stop=rollout.trajectory.stop,
        tokens=tokens.total,
        usd=usd,
    )
