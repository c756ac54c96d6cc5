"""A verdict on each edit of a probe. The evaluator says which rollout is better, and a reviewer says why."""

import asyncio
from functools import partial

from harness_components.edit import Edit
from harness_components.tools import typed_tools
from optimizer.evaluate.evaluator import IDENTICAL, Evaluator
from optimizer.loop.play import came_into_play
from optimizer.loop.policies.choice import reviewer
from optimizer.loop.policies.reviewing import Pair, Ruling, by_signals
from optimizer.loop.records import Attempt, Comparison, EditVerdict
from optimizer.loop.roll_out import carry_out
from optimizer.loop.search import Search, State, all_of
from optimizer.loop.vetting import held_results
from optimizer.trajectory.contrast import contrast

_REVIEWED = 2
"""The number of instances on which a model traces a difference to one of several edits."""


async def compare(search: Search, state: State) -> State:
    planned = [search.attempt(id) for id in state["planned"]]
    # Those that broke off before a resume get another try.
    retried = [each for each in planned if each.id not in search.broken and not search.has_run(each.id)]
    await all_of([carry_out(search, each, on) for each in retried for on in search.run.instances])
    # With every candidate lost, "no improvement" would be a lie.
    if search.broken and all(attempt.stage == "reference" for attempt in search.finished()):
        raise next(iter(search.broken.values()))
    probes = [attempt for attempt in planned if attempt.stage == "probe"]
    await all_of(
        [search.folder.once(Comparison, each.id, partial(_compare, search, each)) for each in probes]
    )
    return {}


async def _compare(search: Search, probe: Attempt) -> Comparison:
    if error := search.broken.get(probe.id):
        untested = partial(EditVerdict, round=probe.round, rollout=probe.id, against=probe.against)
        verdicts = [untested(edit=edit, verdict="untested", evidence=str(error)) for edit in probe.new]
    else:
        # The probe may have delivered the right answer, which the edit could not be known to hold before.
        facts = await search.facts()
        refused = [o.against(edit, probe.round) for edit in probe.new if (o := held_results(facts, edit))]
        edits = [edit for edit in probe.new if all(edit != each.edit for each in refused)]
        by_instance = await all_of([_verdicts(search, probe, edits, each) for each in search.evaluators])
        names = [each.instance.name for each in search.evaluators]
        mends = bool(typed_tools(search.harness(probe.kept)))
        by_edit = (dict(zip(names, each, strict=True)) for each in zip(*by_instance, strict=True))
        verdicts = [*(_overall(each, mends=mends) for each in by_edit), *refused]
    if told := ", ".join(f"{each.edit.name}: {each.verdict.replace('_', ' ')}" for each in verdicts):
        search.run.tell(f"compare-{probe.id}", "done", told)
    return Comparison(findings=tuple(verdicts))


async def _verdicts(
    search: Search, probe: Attempt, edits: list[Edit], evaluator: Evaluator
) -> list[EditVerdict]:
    assert probe.against
    instance = evaluator.instance
    before, after = search.rollout(search.attempt(probe.against), instance), search.rollout(probe, instance)
    play = {edit.name: step for edit in edits if (step := came_into_play(edit, after.trajectory))}
    rulings = dict.fromkeys((edit.name for edit in edits), Ruling("no_effect", "It never came into play."))
    if spent := after.trajectory.stop == "budget":
        rulings = dict.fromkeys(rulings, Ruling("untested", "The budget ran out during the probe."))
    elif play:
        preference = await evaluator.compare(before, after)
        difference = await asyncio.to_thread(contrast, before, after)
        pair = Pair(instance, before, after, preference, difference, play, await evaluator.is_sound(after))
        # Over several instances, the comparisons themselves say enough about a lone edit.
        needs_no_model = len(search.evaluators) > 1 and (
            len(play) == 1 or evaluator not in search.evaluators[:_REVIEWED]
        )
        review = by_signals if needs_no_model else reviewer(search)
        said = await review(search.run, pair, [edit for edit in edits if edit.name in play])
        blamed = any(ruling.verdict == "hurt" for ruling in said.values())
        rulings |= {name: _borne_out(ruling, pair, play[name], blamed) for name, ruling in said.items()}
    return [
        EditVerdict(
            edit=edit,
            round=probe.round,
            rollout=after.id,
            against=before.id,
            came_into_play=None if spent else edit.name in play,
            **vars(rulings[edit.name]),
        )
        for edit in edits
    ]


def _borne_out(ruling: Ruling, pair: Pair, first_step: int, other_blamed: bool) -> Ruling:
    """A reviewer may call an edit helpful only where the record can bear that out."""
    cited = ruling.step if ruling.step in {step.number for step in pair.probe.trajectory.steps} else None
    if ruling.verdict != "helped":
        return Ruling(ruling.verdict, ruling.evidence, cited)
    if pair.preference.better == pair.baseline.id and not other_blamed:
        return Ruling(
            "confounded", f"It seemed to help, but the probe is worse. {pair.preference.reason}", cited
        )
    if pair.preference == IDENTICAL and all(each.same for each in pair.contrast.steps):
        return Ruling("no_effect", "The probe did exactly what the baseline did.")
    if cited is None or cited < first_step:
        return Ruling("confounded", f"No step after it came into play is cited: {ruling.evidence}")
    return ruling


def _overall(verdicts: dict[str, EditVerdict], *, mends: bool) -> EditVerdict:
    """One verdict on an edit, from its verdicts on each instance.

    `mends` means that the harness has a typed tool already. A tool gives the same result every time, so harm
    on one instance is then no chance, and help on the others does not outvote it.
    """
    helped, hurt = (tuple(n for n in verdicts if verdicts[n].verdict == kind) for kind in ("helped", "hurt"))
    first = ("helped", "hurt") if len(helped) > len(hurt) and not (mends and hurt) else ("hurt", "helped")
    order = (*first, "confounded", "no_effect", "untested")
    telling = min(verdicts.values(), key=lambda each: (order.index(each.verdict), not each.came_into_play))
    if len(verdicts) == 1:
        return telling
    tally = f"It helped on {len(helped)} of {len(verdicts)} instances, and hurt on {len(hurt)}."
    return telling.model_copy(
        update={"helped_on": helped, "hurt_on": hurt, "evidence": f"{tally} {telling.evidence}"}
    )
