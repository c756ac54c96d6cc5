"""What a reader needs first about one run. The page and the terminal both show this."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optimizer.report.attempts import Attempts
from optimizer.report.costs import cost_of_run
from optimizer.report.reasons import Rivalry
from optimizer.report.wording import Verdict, agreement, sentence, trust
from optimizer.rollouts.folder import Manifest
from optimizer.support.text import counted, listed


class Summary(NamedTuple):
    verdict: Verdict
    headline: str
    remarks: Sequence[str]
    """What went wrong or needs doing."""
    asked: str
    delivered: Sequence[str]
    better: Sequence[str]
    sure: Sequence[str]
    disputed: Sequence[str]
    cost: Sequence[str]


def run_summary(attempts: Attempts, manifest: Manifest, rivals: dict[str, Rivalry]) -> Summary:
    result, first = attempts.result, rivals.get(attempts.first.id) if attempts.first else None
    optimized = manifest.command == "optimize"
    doubted = bool(result.handover.doubts or result.handover.disputed)
    remarks = attempts.renamed(result.summary.partition(". ")[2])
    return Summary(
        verdict=trust(result.status, result.basis, doubted=doubted, below_full_marks=result.below_full_marks),
        headline=_headline(attempts, is_better=bool(first and first.evidence)),
        remarks=[remarks] if remarks else [],
        asked=manifest.by_number[attempts.number].task.instruction,
        delivered=list(_delivered(attempts)),
        better=_better(attempts, first) if optimized else [],
        sure=list(_sure(attempts, manifest.settings.judge_model)),
        disputed=_disputed(attempts) if result.selection and result.deliverables else [],
        cost=cost_of_run(result, optimized=optimized, in_set=bool(attempts.number)),
    )


def _headline(attempts: Attempts, *, is_better: bool) -> str:
    result, winner = attempts.result, attempts.winner
    if result.status == "failed":
        return "The run broke off before it had finished."
    if result.status == "waiting_for_editor":
        return "The run waits for your edits."
    if result.status == "no_deliverable" or not winner:
        return "No usable work was delivered."
    if not (winner.changed_files or winner.deleted):
        return "The agent only answered in words. No file was made or changed."
    files = winner.changed_files
    what = " and ".join(files) if files and len(files) <= 2 else counted(len(files), "file")
    done = f"Delivered {what}" if files else f"Deleted {counted(len(winner.deleted), 'file')}"
    if result.basis == "unverified":
        return f"{done}, but nothing confirms that the work is right."
    if result.status == "kept_reference":
        return f"{done} from the first attempt."
    return f"{done}, better than the first attempt." if is_better else f"{done}."


def _delivered(attempts: Attempts) -> Iterator[str]:
    """Remarks on the delivered files, to stand beside their names."""
    result, winner = attempts.result, attempts.winner
    if not result.deliverables and not (winner and winner.deleted):
        yield "Nothing."
    elif result.status == "no_deliverable":
        yield "This is the nearest that any attempt came, and it is not fit for use."
    elif result.status in ("failed", "waiting_for_editor"):
        yield "This is the work so far."
    if winner and winner.deleted:
        yield f"Deleted in the agent's copy, while yours are untouched: {listed(winner.deleted, 8)}."


def _better(attempts: Attempts, first: Rivalry | None) -> list[str]:
    result, others = attempts.result, len(attempts.rollouts) - 1
    if first:
        return first.reasons if first.evidence else ["Nothing that the evidence shows.", *first.reasons]
    if result.status != "kept_reference":
        return []
    rest = f"{counted(others, 'later attempt')} did no better" if others else "no other was finished"
    return [f"Nothing. This is the first attempt, and {rest}."]


def _sure(attempts: Attempts, judge: str) -> Iterator[str]:
    result, winner = attempts.result, attempts.winner
    if not winner:
        yield "No attempt was finished, so there is nothing to trust."
        return
    holds = attempts.written_checks[winner.id]
    if result.status == "no_deliverable":
        yield "Do not use this result."
    elif result.basis == "checked" and result.below_full_marks:
        yield "Your own metric or grading scored it. A score is not a pass, so see whether it is enough."
    elif result.basis == "checked":
        yield "It was tested by your own check or grading."
    elif result.basis == "judged":
        yield f"Fairly sure. A model ({judge}) judged it against another attempt, and a model can be wrong."
    elif result.basis == "agreed":
        yield "Somewhat sure. Other attempts, programs or checks agree with it, but can share a mistake."
    elif (
        attempts.users_findings(winner.id) or attempts.judgements or holds or result.confirmed_by is not None
    ):
        yield "Not sure. Nothing confirms that it is right. Check it yourself."
    else:
        yield "Not sure. Nothing checked the work. Check it yourself."
    yield from (f"Doubt: {sentence(attempts.renamed(doubt))}" for doubt in result.handover.doubts)
    yield from (sentence(check) for check in result.handover.checks if check not in result.handover.doubts)
    if holds:
        yield f"It passes {sum(holds.values())} of {counted(len(holds), 'check')} that a model wrote for it."
    if result.confirmed_by is not None and result.basis != "checked":
        yield agreement(result.confirmed_by, len(result.rollouts))


def _disputed(attempts: Attempts) -> list[str]:
    lines = []
    for dispute in attempts.result.handover.disputed:
        lines.append(f"Attempts disagree, and nothing settled it: {sentence(dispute.point)}")
        for id, said in dispute.said.items():
            lines.append(f"{'Delivered' if id == attempts.result.winner else attempts.title(id)}: {said}")
    return lines or ["No dispute is on record."]
