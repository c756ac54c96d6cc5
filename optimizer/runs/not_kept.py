"""Why an edit that helped is missing from the harness that is handed over."""

from harness_components.edit import Edit
from optimizer.loop.records import Acceptance, Merge, Selection, accepted_edits, all_attempts, all_verdicts
from optimizer.rollouts.folder import RunFolder


def why_not_kept(folder: RunFolder, edit: Edit) -> str:
    if not folder.find(Acceptance, "acceptance"):
        if folder.all(Selection):
            return "The release that made this run did not record why."
        return "No harness has been chosen yet."
    if edit in accepted_edits(folder):
        return "Its harness was not shown to hold on unseen instances."
    ran = {id.partition("@")[0] for id in folder.rollout_ids()}
    attempts = [attempt for attempt in all_attempts(folder) if attempt.id in ran]
    merges = folder.all(Merge)
    merged = [each for merge in merges for each in merge.edits]
    helped = [verdict.edit for verdict in all_verdicts(folder) if verdict.verdict == "helped"]
    worth_keeping = [*merged, *helped, *(each for attempt in attempts[:1] for each in attempt.edits)]
    if any(edit in each.edits and all(e in worth_keeping for e in each.edits) for each in attempts):
        return (
            "A harness is accepted whole, for better work or for equal work on fewer tokens. "
            "No harness with this edit was accepted over the one that is handed over."
        )
    if merges and edit not in merged:
        return "It was left out or rewritten when the edits that helped were merged."
    return "It only ran beside edits that did not help, and a harness that has not run is never handed over."
