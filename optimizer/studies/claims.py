"""Paired differences between arms, each with a sentence that says no more than its interval allows."""

from collections.abc import Iterator, Mapping, Sequence

from optimizer.studies.arms import Arm, Pair
from optimizer.studies.figures import cost_ratio, points, with_interval
from optimizer.studies.methods import DEFAULT
from optimizer.studies.outcome import ArmName, Claim, Split, Verdict
from optimizer.studies.plan import Plan
from optimizer.studies.results import ResultRow
from optimizer.studies.statistics.paired import Difference, paired_difference

FULL_MARKS = 100.0

Rows = Mapping[str, Sequence[ResultRow]]
"""By the arm's id."""


def name_of(arm: Arm) -> ArmName:
    return ArmName(model=arm.model, harness=arm.name, unseen=arm.unseen)


def scored_in_all(arms: Sequence[Sequence[ResultRow]]) -> list[Sequence[ResultRow]]:
    """Gaps between several arms add up only if each is taken on the same runs."""
    common = set.intersection(*({(r.task, r.run) for r in rows if r.score is not None} for rows in arms))
    return [[row for row in rows if (row.task, row.run) in common] for rows in arms]


def verdict_of(difference: Difference | None) -> Verdict:
    if difference is None:
        return "unmeasured"
    if not difference.gain.excludes_zero:
        return "unclear"
    return "higher" if difference.gain.mean > 0 else "lower"


def compared(first: str, second: str, difference: Difference | None) -> str:
    if difference is None:
        return f"{first} and {second} have no scored task in common"
    verdict = verdict_of(difference)
    finding = "cannot be told from" if verdict == "unclear" else f"scores {verdict} than"
    return f"{first} {finding} {second}: {points(difference.gain)}"


def claim(pair: Pair, arms: Mapping[str, Arm], rows: Rows) -> Claim:
    arm, against = arms[pair.arm], arms[pair.against]
    difference = paired_difference(rows[arm.id], rows[against.id], FULL_MARKS)
    other = against.name + f" of {against.model}" * (against.model != arm.model)
    if pair.topic == "noise" and difference:
        moved = difference.share_better + difference.share_worse
        finding = f"a second run of the same harness changed {moved:.0%} of scores: {points(difference.gain)}"
    elif arm.unseen:
        finding = "in single runs on unseen instances, " + compared(
            f"the frozen {arm.name} harness" if arm.source else arm.name, other, difference
        )
    else:
        finding = compared(arm.name, other, difference)
        if difference and arm.method.does == "optimize" and (ratio := cost_ratio(difference)):
            finding += f", for {with_interval(ratio[0], '.2f', f' times the {ratio[1]}')}"
        if difference and pair.topic == "gain":
            finding += f"; {difference.share_worse:.0%} of tasks got worse"
    return Claim(
        topic=pair.topic,
        arm=name_of(arm),
        against=name_of(against),
        difference=difference,
        verdict=verdict_of(difference),
        sentence=f"{arm.model}: {finding}.",
    )


def rival_claims(plan: Plan, rows: Rows) -> Iterator[tuple[Pair, Claim]]:
    """Each default against that of the first harness or model, and a weak model against the strong one."""
    arms = {arm.id: arm for arm in plan.arms}
    defaults = [arm for arm in plan.arms if arm.method.name == DEFAULT and not arm.unseen]
    for unseen, does in ((False, "optimize"), (True, "frozen")) if plan.weak and plan.strong else ():
        wanted = ((plan.weak, does), (plan.weak, "run"), (plan.strong, "run"))
        ids = [arm.id for model, kind in wanted if (arm := plan.first_arm(str(model), kind, unseen))]
        if len(ids) == len(wanted):
            common = dict(zip(ids, scored_in_all([rows[id] for id in ids]), strict=True))
            for id in ids[:1] if unseen else ids[:2]:
                yield (pair := Pair(topic="rival", arm=id, against=ids[-1])), claim(pair, arms, common)
    optimizes = any(arm.method.does == "optimize" for arm in plan.arms)
    for arm in defaults[1:]:
        against = next(each for each in defaults if each.model == arm.model)
        if against is arm and not (arm.model == plan.strong and optimizes):
            against = next(each for each in defaults if each.name == arm.name)
        if against is not arm:
            yield (pair := Pair(topic="rival", arm=arm.id, against=against.id)), claim(pair, arms, rows)


def splits(pairs: Sequence[Pair], arms: Mapping[str, Arm], rows: Rows) -> Iterator[Split]:
    """From the default to the adopted stock, to the whole finished harness, to what shipped."""
    for pair in pairs:
        frozen = arms[pair.arm]
        followers = [arm for arm in arms.values() if arm.source == frozen.source]
        stock = next((arm for arm in followers if arm.method.stock == "adopted"), None)
        is_plain = frozen.method.like == "frozen" and not frozen.unseen and not frozen.method.to
        if not (is_plain and frozen.source and stock):
            continue
        ladder = scored_in_all([rows[id] for id in (pair.against, stock.id, frozen.id, frozen.source)])
        parts = {"total": (3, 0), "stock": (1, 0), "editor": (2, 1), "selection": (3, 2)}
        found = {
            name: paired_difference(ladder[upper], ladder[lower], FULL_MARKS)
            for name, (upper, lower) in parts.items()
        }
        if gains := {name: difference.gain for name, difference in found.items() if difference}:
            yield Split(arm=name_of(arms[frozen.source]), **gains)


def split_sentence(split: Split) -> str:
    return (
        f"{split.arm.model}: of the {split.total.mean:+z.1f} points of {split.arm.harness}, stock components "
        f"gave {points(split.stock)}, editor-written ones {points(split.editor)}, and selection "
        f"and task-specific edits {points(split.selection)}."
    )
