"""What the library and the stock have to offer."""

from collections.abc import Sequence

from case_library import Case, Component, LibraryError
from harness_components.edit import Edit, Scope, apply
from harness_components.harness import Harness, HarnessError
from harness_components.load import base, stock
from harness_components.validate import problems
from optimizer.agents.choice import can_use
from optimizer.loop.records import Attempt, Recall
from optimizer.loop.repeats import solved_before
from optimizer.loop.search import Search, State
from optimizer.rollouts.prepare import expect
from optimizer.rollouts.rollout import reads_task_late
from optimizer.rollouts.run import Run

_CASES_SHARE = 1 / 24
"""Of the editor's context."""


def as_component(edit: Edit) -> Component:
    return Component(name=edit.name, description=edit.description, files=edit.added, signals=edit.signals)


def _as_edit(component: Component, scope: Scope = "behavior") -> Edit:
    return Edit(origin="case", scope=scope, **component.model_dump())


async def recall(search: Search, state: State) -> State:
    """Plan the references, which start with the library's proven components."""
    run = search.run
    carried = (await run.folder.once(Recall, "warm-start", lambda: _warm_start(run))).edits
    if carried:
        run.tell("recall", "done", f"starting warm, with {', '.join(edit.name for edit in carried)}")
    harness = search.harness(carried)
    if run.manifest.command == "run" and harness.of_kind("guard") and not reads_task_late(run, harness):
        await expect(run, ask=True)
    lanes = range(1, (run.recipe.width if run.manifest.command == "optimize" else 1) + 1)
    planned = search.admit([Attempt(stage="reference", lane=lane, kept=carried) for lane in lanes])
    return {"round": 0, "baselines": planned, "planned": planned}


async def _warm_start(run: Run) -> Recall:
    """What solved this job before, or else components with a good record. The user's own files stay."""
    if not run.library or not run.recipe.warm_start:
        return Recall()
    try:
        for case in solved_before(run):
            if (edits := _to_restore(run, case)) is not None:
                return Recall(edits=edits, solved_in=case.id)
        proven = run.library.proven(run.manifest.task.instruction, run.resources.model.label)
    except LibraryError as error:
        return Recall(warnings=(str(error),))
    carried: list[Edit] = []
    for edit in map(_as_edit, proven):
        if _adds_to(run, apply(run.manifest.harness, carried), [edit]):
            carried.append(edit)
    return Recall(edits=tuple(carried))


def _to_restore(run: Run, case: Case) -> tuple[Edit, ...] | None:
    """The edits that give the starting harness all that solved the case. None if no edits can."""
    assert case.solution
    start, solved = run.manifest.harness, case.solution.harness
    if start.hash == solved:
        return ()
    scopes = {trial.component.id: trial.scope for trial in case.edits}
    edits = tuple(_as_edit(each, scopes.get(each.id, "behavior")) for each in case.adopted)
    # The library lacks a private component, and all that an edit removed.
    if not edits or solved not in (apply(start, edits).hash, apply(base(), edits).hash):
        return None
    if apply(start, edits) == start:
        return ()
    lacking = tuple(edit for edit in edits if apply(start, [edit]) != start)
    return lacking if _adds_to(run, start, lacking) else None


async def offers(run: Run, harness: Harness, signals: Sequence[str]) -> Recall:
    """Similar cases, and the components that an editor may adopt."""
    edits, cases, warnings = list(stock()), [], []
    if library := run.library:
        model = run.resources.model.label
        allowance = min(int(run.resources.editor.context_window * _CASES_SHARE), 4000)
        try:
            cases = library.recall(run.manifest.task.instruction, signals, allowance_tokens=allowance)
            edits = [edit for edit in edits if not library.retired(as_component(edit), model)]
            scopes = {trial.component.id: trial.scope for case in cases for trial in case.edits}
            learned = [_as_edit(each, scopes[each.id]) for each in library.offered(cases, model)]
            edits += [edit for edit in learned if all(edit.added != other.added for other in stock())]
        except LibraryError as error:
            warnings.append(str(error))
    by_name = {edit.name: edit for edit in edits if _adds_to(run, harness, [edit])}
    return Recall(edits=tuple(by_name.values()), cases=tuple(cases), warnings=tuple(warnings))


def _adds_to(run: Run, harness: Harness, edits: Sequence[Edit]) -> bool:
    try:
        edited = apply(harness, edits)
    except HarnessError:
        return False
    if not can_use(run.resources.agent, edited):
        return False
    overwrites = any(text.strip() not in edited.files[path] for path, text in harness.files.items())
    return edited != harness and not overwrites and not problems(edited, run.resources.model.context_window)
