"""Putting the edits that helped into one harness, which becomes the next baseline once it has run."""

from collections.abc import Sequence

from harness_components.edit import SCOPES, Edit, apply, conflicts
from harness_components.harness import Harness, HarnessError
from harness_components.validate import problems
from optimizer.errors import BudgetSpentError
from optimizer.loop.editors.brief import make_brief
from optimizer.loop.editors.choice import open_editor
from optimizer.loop.records import Attempt, Comparison, EditVerdict, Merge, label
from optimizer.loop.search import Search, State


async def merge(search: Search, state: State) -> State:
    planned = [search.attempt(id) for id in state["planned"]]
    baselines, finals = list(state["baselines"]), []
    for baseline in search.lanes(state):
        tried = [attempt for attempt in planned if attempt.lane == baseline.lane]
        probes = [attempt for attempt in tried if attempt.stage == "probe"]
        merged = tried[0] if tried and not search.recipe.probe else baseline
        if probes and not search.run.gateway.budget.refused:
            merged = await _merged(search, state["round"], baseline, probes)
        if merged not in (baseline, *tried):
            finals.append(merged)
        baselines[baseline.lane - 1] = merged.id
    return {"baselines": baselines, "planned": search.admit(finals)}


async def _merged(search: Search, round: int, baseline: Attempt, probes: Sequence[Attempt]) -> Attempt:
    """A final run of the merged harness, or an attempt that has run exactly that."""
    run, name = search.run, label("merge", round, baseline.lane)
    by_probe = [_worth_keeping(search, probe) for probe in probes]
    kept = [each for some in by_probe for each in some] if search.recipe.merge else max(by_probe, key=len)
    harness, window = search.harness(baseline.edits), run.resources.model.context_window

    async def decide() -> Merge:
        edits = [verdict.edit for verdict in kept]
        always = search.recipe.merge and not search.recipe.one_editor_run
        if always or _compatible(harness, edits, window) != edits:
            try:
                brief = await make_brief(search, name, "merge", round, baseline, SCOPES)
                edits = await open_editor(run).merge(brief, kept)
            except BudgetSpentError:
                pass
        edits = _compatible(harness, edits, window)
        run.tell(name, "done", ", ".join(edit.name for edit in edits) or "no edit helped")
        return Merge(edits=tuple(edits))

    edits = (*baseline.edits, *(await search.folder.once(Merge, name, decide)).edits)
    if search.recipe.skip_repeated_final or not search.recipe.merge:
        for attempt in (baseline, *probes):
            if search.ran_under(attempt, search.harness(edits)):
                return attempt
    return Attempt(stage="final", round=round, lane=baseline.lane, kept=edits)


def _worth_keeping(search: Search, probe: Attempt) -> list[EditVerdict]:
    """A weak agent also keeps the harmless stock edits beside one that helped: its next run may need them."""
    verdicts = search.folder.load(Comparison, probe.id).findings
    helped = [each for each in verdicts if each.verdict == "helped"]
    if not helped or not search.goes_by_agreement:
        return helped
    harmless = ("no_effect", "confounded")
    return [v for v in verdicts if v in helped or (v.edit.origin == "stock" and v.verdict in harmless)]


def _compatible(harness: Harness, edits: Sequence[Edit], context_window: int) -> list[Edit]:
    """The edits, less each one that cannot stand beside those before it."""
    taken: list[Edit] = []
    for edit in edits:
        try:
            merged = apply(harness, [*taken, edit])
        except HarnessError:
            continue
        if not conflicts([*taken, edit]) and not problems(merged, context_window):
            taken.append(edit)
    return taken
