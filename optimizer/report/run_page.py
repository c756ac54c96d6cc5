"""The page of one run, from its folder alone."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from optimizer.disclosure import disclosure_card
from optimizer.loop.records import Archive, Recall
from optimizer.models.ledger import Ledger
from optimizer.report import citations
from optimizer.report.attempts import Attempts
from optimizer.report.edits import edit_views, harness_diff
from optimizer.report.names import SCOPES
from optimizer.report.page import write_page
from optimizer.report.pairs import Pairs
from optimizer.report.reasons import judges_words, rivalries
from optimizer.report.scrub import Scrubber
from optimizer.report.summary import run_summary
from optimizer.rollouts.folder import RunFolder, key_on
from optimizer.runs.result import Result
from optimizer.streams import PLAN_FILE
from optimizer.support.json_files import read_json
from optimizer.trajectory.differences import file_difference
from optimizer.trajectory.files import Folder, source_of

_ROOM_FOR_CHANGES = 20_000
_PREVIEWED_FILES = 20
_ROOM_FOR_STEPS = 6_000_000
"""Characters, shared among all the steps on the page, so that it stays quick to open and small to send."""


def write_run_page(folder: RunFolder, number: str = "") -> Path:
    """`number` is that of one instance of a set."""
    manifest, out = folder.manifest(), folder.out(number)
    member, result = manifest.by_number[number], read_json(out / "result.json", Result)
    attempts = Attempts(folder, number, result)
    archive, recalls = next(iter(folder.all(Archive)), Archive()), folder.all(Recall)
    pairs, rivals, winner = Pairs(attempts), rivalries(attempts), attempts.winner
    delivered = [path.relative_to(result.out / "deliverables").as_posix() for path in result.deliverables]
    files = Folder(winner.files if winner else None)
    return write_page(
        out,
        "run",
        Scrubber([folder.path, result.out], [manifest.settings], [member.name]),
        manifest=manifest,
        member=member,
        held_out=number in manifest.held_out,
        result=result,
        summary=run_summary(attempts, manifest, rivals),
        in_set=bool(number) or (out.parent.name == "tasks" and (out.parents[1] / PLAN_FILE).is_file()),
        attempts=attempts,
        rivals=rivals,
        judged=[(each, judges_words(attempts, each)) for each in attempts.judgements],
        pairs=pairs,
        cite=citations,
        scopes=SCOPES,
        edits=edit_views(folder, result.edits, result.adopted),
        harness_diff=harness_diff(manifest.harness, archive.adopted),
        deliverables={name: files.size(name) for name in delivered},
        previews={name: files.text(name) for name in delivered[:_PREVIEWED_FILES]},
        revisions=revisions(delivered[:_PREVIEWED_FILES], Folder(member.task.inputs), files),
        has_patch=(out / "changes.patch").exists(),
        room=min(max(_ROOM_FOR_STEPS // (pairs.steps_shown + 1), 500), 12_000),
        spending=spending(folder, number),
        recalled={case.id: case for recall in recalls for case in recall.cases}.values(),
        archive=archive,
        card=disclosure_card(out),
    )


def revisions(names: list[str], inputs: Folder, files: Folder) -> dict[str, tuple[str, str]]:
    """For each file that was made from one of the user's: that file's name, and the changes."""
    found = {}
    for name in names:
        source = source_of(name, inputs, files)
        if source and (before := inputs.path(source)) and (after := files.path(name)):
            found[name] = source, file_difference(before, after, _ROOM_FOR_CHANGES).text
    return found


class Spent(NamedTuple):
    tokens: int = 0
    usd: float = 0


def spending(folder: RunFolder, number: str = "") -> dict[tuple[str, str], Spent]:
    """For each stage and role, in the order of their first calls. A call with no price adds no money."""
    with closing(Ledger(folder.ledger)) as ledger:
        calls = [call for call in ledger.rows(holding=key_on(number, "")) if call["state"] == "done"]
    spent: dict[tuple[str, str], Spent] = {}
    for call in calls:
        tokens, usd = spent.get(key := (call["stage"], call["role"]), Spent())
        spent[key] = Spent(tokens + call["input"] + call["output"], usd + (call["usd"] or 0))
    return spent
