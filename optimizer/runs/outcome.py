"""Turning a run's records into its output folder and its result."""

import shutil
from pathlib import Path

from harness_components.edit import Edit, apply
from optimizer.agents.workdir import copy_files
from optimizer.disclosure import disclosure_card
from optimizer.evaluate.evidence import Findings, known_merit
from optimizer.evaluate.pictures import unseen_inputs
from optimizer.evaluate.sources.signals import doubts
from optimizer.loop.records import (
    Acceptance,
    Archive,
    EarlyStop,
    Recall,
    Selection,
    adopted_edits,
    all_verdicts,
    attempts_on,
)
from optimizer.rollouts.folder import Member, key_on, new_id
from optimizer.rollouts.run import RoleFailure, Run
from optimizer.runs.handover import hand_over
from optimizer.runs.result import Result, RolloutSummary, Status
from optimizer.sandbox.patch import make_patch
from optimizer.sandbox.workspace import is_repository
from optimizer.support.json_files import write_json
from optimizer.support.text import listed, one_line
from optimizer.trajectory.types import Rollout

ONLY_WORDS = "The agent answered in words, and no file was made or changed."
_FULL_MARKS = {"grading": (100,), "metric": (1, 100)}
"""A metric states no scale, so the tops of both usual ones count."""
_SENTENCES: dict[Status, str] = {
    "improved": "An attempt with edits that helped is delivered.",
    "better_rerun": "A later attempt is delivered, but no edit is to thank for it.",
    "kept_reference": "No later attempt clearly beat the first, so the first is delivered.",
    "completed": "The agent delivered.",
    "no_deliverable": "No attempt delivered usable work.",
    "failed": "The run broke off.",
    "waiting_for_editor": "The run waits for your edits.",
}


def conclude(run: Run, number: str = "", *, error: str | None = None, waiting: str | None = None) -> Result:
    """Write an instance's output folder. A run that broke off or waits hands over its first usable work."""
    folder, out, member = run.folder, run.folder.out(number), run.manifest.by_number[number]
    planned = {key_on(number, attempt.id): attempt for attempt in attempts_on(folder, number)}
    attempts = {id: attempt for id, attempt in planned.items() if folder.has_rollout(id)}
    selection = folder.find(Selection, key_on(number, "selection"))
    archive, acceptance = folder.find(Archive, "archive") or Archive(), folder.find(Acceptance, "acceptance")
    pool = [run.rollout(id) for id in attempts if not selection or id == selection.winner]
    winner = max(pool, key=lambda each: (known_merit(run, each), -sum(doubts(each).values())), default=None)
    status = "failed" if error else "waiting_for_editor" if waiting else _status(run, selection)
    set_aside = set_aside_changes(out)
    deliverables = _deliver(run, number, winner, status)
    adopted = adopted_edits(run) if attempts or number else ()
    apply(run.manifest.harness, adopted).write(emptied(out / "harness"))
    # A set's failures are told once, in its own result.
    failures = () if number else tuple(folder.all(RoleFailure))
    first_failures = {failure.role: failure.reason for failure in reversed(failures)}
    so_far = "; this is the best result so far" if deliverables else ""
    only_words = status == "completed" and winner and not (winner.changed_files or winner.deleted)
    remarks = [
        f"{ONLY_WORDS} To require a file, name it with --output." if only_words else _SENTENCES[status],
        any(each.kind == "own_tool_failed" for each in (winner.signals if winner and deliverables else ()))
        and "The harness's own tool refused this input, so check what the agent made without it.",
        waiting,
        *(stop.reason for stop in folder.all(EarlyStop)),
        acceptance and acceptance.reason,
        run.settings.use_grading and "The run used the task's own grading.",
        *(f"The {role} failed: {one_line(why, 300).rstrip('.')}." for role, why in first_failures.items()),
        run.gateway.budget.refused and f"The budget ran out{so_far}.",
    ]
    tokens, usd = run.ledger.bill(holding=key_on(number, ""))
    result = Result(
        status=status,
        summary=" ".join(remark for remark in remarks if remark),
        task=member.name,
        out=out,
        deliverables=deliverables,
        basis=selection.basis if selection else "unverified",
        below_full_marks=bool(winner and _is_below_full_marks(run, winner)),
        handover=hand_over(member, winner, selection),
        harness=out / "harness",
        winner=winner and winner.id,
        selection=selection if run.manifest.command == "optimize" else None,
        confirmed_by=selection.confirmed_by if selection else None,
        rollouts=tuple(_summarize(run, id, attempt.edits) for id, attempt in attempts.items()),
        edits=tuple(all_verdicts(folder)),
        adopted=tuple(edit.name for edit in adopted),
        recalled=tuple(case.id for each in folder.all(Recall) for case in each.cases),
        case=archive.case,
        tokens=tokens,
        usd=usd,
        budget_spent=run.gateway.budget.refused,
        editor_failed="editor" in first_failures,
        failures=failures,
        warnings=_warnings(run, member) + _overflow(run, winner) + set_aside,
        error=error,
        disclosure=disclosure_card(out),
    )
    write_json(out / "result.json", result)
    return result


def _is_below_full_marks(run: Run, rollout: Rollout) -> bool:
    stored = (run.folder.find(Findings, f"{rollout.id}.{source}") for source in _FULL_MARKS)
    return any(f.score not in _FULL_MARKS[f.source] for each in stored if each for f in each.findings)


def _warnings(run: Run, member: Member) -> tuple[str, ...]:
    records: list[Recall | Archive] = [*run.folder.all(Recall), *run.folder.all(Archive)]
    recorded = [warning for record in records for warning in record.warnings]
    assumed = [
        f"{model.label} was taken to have {model.context_window:,} tokens of context; set --context-window."
        for model in (run.resources.model, run.resources.editor)
        if model.assumed_context
    ]
    if left_out := member.left_out:
        recorded.append(
            f"Left out as key files or as ignored by git: {listed(left_out, 20)}. "
            "To include one, give it with an --input of its own, or under `include` in task.toml."
        )
    return tuple(
        dict.fromkeys([*run.profiles.notes, *recorded, *assumed, *unseen_inputs(run, member.task.inputs)])
    )


def _overflow(run: Run, winner: Rollout | None) -> tuple[str, ...]:
    """Only the provider's own words tell a small context from a small quota."""
    calls = run.ledger.rows(winner.id) if winner and winner.trajectory.stop == "overflow" else []
    return tuple(call["error"] for call in calls[-1:] if call["error"])


def _status(run: Run, selection: Selection | None) -> Status:
    status = (selection and selection.status) or "no_deliverable"
    return "completed" if run.manifest.command == "run" and status == "kept_reference" else status


def _deliver(run: Run, number: str, winner: Rollout | None, status: Status) -> tuple[Path, ...]:
    out, member = run.folder.out(number), run.manifest.by_number[number]
    target, inputs = emptied(out / "deliverables"), member.task.inputs
    if not winner:
        return ()
    # Words in place of the files that were wanted are in the handover, and are no deliverable.
    lacks_files = status == "no_deliverable" and run.instance(number).expectations.wants_files
    names = winner.changed_files if lacks_files else winner.deliverables
    copy_files(winner.files, names, target)
    if is_repository(inputs):
        patch = make_patch(inputs, winner.files, member.left_out)
        (out / "changes.patch").write_bytes(patch)
    return tuple(target / name for name in names)


def set_aside_changes(out: Path) -> tuple[str, ...]:
    """What a failed or waiting run handed over is to be replaced, but the user may have worked on it."""
    if not (result := out / "result.json").exists():
        return ()
    handed_over, warnings = result.stat().st_mtime_ns, []
    for place in (out / "deliverables", out / "harness", out / "candidate"):
        if any(file.is_file() and file.stat().st_ctime_ns > handed_over for file in place.rglob("*")):
            aside = place.rename(place.with_name(f"{place.name}-{new_id()}"))
            warnings.append(
                f"{place.name}/ was changed after the run had stopped, and is kept as {aside.name}/."
            )
    return tuple(warnings)


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _summarize(run: Run, rollout_id: str, edits: tuple[Edit, ...]) -> RolloutSummary:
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
