"""What a sceptical reader must be told beside the differences."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from optimizer.studies.analysis import Analysis
from optimizer.studies.figures import cost_ratio, with_interval
from optimizer.studies.folder import Record
from optimizer.studies.names import Names
from optimizer.studies.plan import Plan
from optimizer.studies.statistics.paired import paired_difference
from optimizer.support.text import listed

Records = Mapping[str, Sequence[Record]]
"""By the arm's id, in the order of the groups."""
_REASONS_SHOWN = 3
_INSTANCES_SHOWN = 40


def _with_source(records: Records, arm: str, source: str) -> list[tuple[Record, Record]]:
    both = zip(records[arm], records[source], strict=True)
    return [(own, other) for own, other in both if not (own.failure or other.failure)]


def rerun_sentences(plan: Plan, records: Records) -> Iterator[str]:
    names = {arm.id: arm.name for arm in plan.arms}
    for arm in plan.arms:
        if arm.method.does == "reruns" and arm.source and (runs := _with_source(records, arm.id, arm.source)):
            difference = paired_difference([own.row for own, _ in runs], [loop.row for _, loop in runs])
            ratio = difference and cost_ratio(difference)
            share = f", for {ratio[0].mean:.0%} of the {ratio[1]} of {names[arm.source]}" if ratio else ""
            yield (
                f"{arm.model}: {arm.name} made {fmean(own.rollouts for own, _ in runs):.1f} runs a task, of "
                f"which {fmean(own.distinct_rollouts for own, _ in runs):.1f} were distinct{share}."
            )


def pool_sentences(plan: Plan, analysis: Analysis) -> Iterator[str]:
    """How often selection did worse than the reference, and how far it fell short of the best."""
    loops = {(a.model, a.name) for a in plan.arms if (a.method.does, a.method.topic) == ("optimize", "gain")}
    for cell in analysis.cells:
        worse, best, loss = cell.worse_than_reference, cell.best_in_pool, cell.selector_loss
        if (cell.model, cell.harness) in loops and worse and best and loss:
            yield (
                f"{cell.model}: {cell.harness} ended worse than its own reference rollout on "
                f"{with_interval(worse, '.1%', ' of tasks')}. The best rollout of each pool would have "
                f"scored {with_interval(best, '.1f')}, or {with_interval(loss, 'z.1f', ' points more')}."
            )


def notes(plan: Plan, names: Names, records: Records) -> Iterator[str]:
    failures = Counter(record.failure for own in records.values() for record in own if record.failure)
    for reason, count in failures.most_common(_REASONS_SHOWN):
        yield f"Missing {count:,}: {reason}"
    yield from dict.fromkeys(_about_unseen(plan, names))
    if any(arm.unseen for arm in plan.arms) and (alone := sum(not task.unseen for task in plan.tasks)):
        yield (
            f"{alone} of {len(plan.tasks)} tasks have no generator and no other task of their family in the "
            "study, so they have no unseen instance and are left out of the frozen-harness claim."
        )
    if reused := sum(record.reused for own in records.values() for record in own):
        yield f"Runs taken from an earlier study, and billed as if made here: {reused:,}."
    elif plan.reuse:
        yield (
            "No run was taken from an earlier study. Only identical runs are, and none that uses a library, "
            "the task's grading, a mount, a virtual environment or an agent other than the built-in one."
        )
    yield from _about_arms(plan, records)
    streams = ", except in streams, each of which built its own" * any(a.method.orders for a in plan.arms)
    yield f"The library was {'frozen' if plan.library else 'empty'}{streams}."
    if len(plan.pairs) > 1:
        yield (
            "The intervals are not corrected for their number: where nothing differs, "
            "about one in twenty still excludes zero."
        )


def _about_unseen(plan: Plan, names: Names) -> Iterator[str]:
    streams = {arm.id for arm in plan.arms if arm.method.orders}
    for arm in plan.arms:
        if arm.unseen and arm.source and (unseen := [names.task(name) for name in plan.unseen_by(arm)]):
            harness = "the harness learned on one other task of its family"
            if arm.source in streams:
                harness = f"the one harness that {arm.name} ended with, having seen none of them"
            yield f"Unseen instances, each run under {harness}: {listed(unseen, _INSTANCES_SHOWN)}."


def _about_arms(plan: Plan, records: Records) -> Iterator[str]:
    arms = {arm.id: arm for arm in plan.arms}
    for pair in plan.pairs:
        arm = arms[pair.arm]
        if arm.method.wording and arm.harness == arms[pair.against].harness:
            yield f"{arm.name} found nothing to change in this harness, so it repeats the default."
    for arm in plan.arms:
        scored, who = [record for record in records[arm.id] if not record.failure], f"{arm.model}: {arm.name}"
        if failed := sum(record.editor_failed for record in scored):
            yield f"{who} had an editor that gave no usable answer in {failed} of {len(scored)} runs."
        others = Counter(role for record in scored for role in record.failed_roles if role != "editor")
        yield from (f"{who}: the {role} failed in {n} of {len(scored)} runs." for role, n in others.items())
        if arm.method.without and arm.source:
            runs = _with_source(records, arm.id, arm.source)
            if (changed := sum(own.harness != whole.harness for own, whole in runs)) < len(runs):
                yield f"{who} had something to remove in {changed} of {len(runs)} harnesses."
        if arm.unseen and arm.source and (same := sum(each.harness == arm.harness.hash for each in scored)):
            yield f"{who} ended with the starting harness in {same} of {len(scored)} runs."
