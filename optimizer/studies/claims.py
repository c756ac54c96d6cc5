"""Paired differences between arms, each with a sentence that says no more than its interval allows."""

from collections.abc import Iterator, Mapping, Sequence

from optimizer.studies.arms import Arm, Pair
from optimizer.studies.outcome import ArmName, Claim, Split, Verdict
from optimizer.studies.results import ResultRow
from optimizer.studies.statistics.intervals import Estimate
from optimizer.studies.statistics.paired import Difference, paired_difference

Rows = Mapping[str, Sequence[ResultRow]]
"""By the arm's id."""


def name_of(arm: Arm) -> ArmName:
    return ArmName(model=arm.model, harness=arm.name, unseen=arm.unseen)


def scored_in_all(arms: Sequence[Sequence[ResultRow]]) -> list[Sequence[ResultRow]]:
    """Gaps between several arms add up only if each is taken on the same runs."""
    common = set.intersection(*({(r.task, r.run) for r in rows if r.score is not None} for rows in arms))
    return [[row for row in rows if (row.task, row.run) in common] for rows in arms]


def points(gain: Estimate) -> str:
    if gain.low is None or gain.high is None:
        return f"{gain.mean:+z.1f} points (too few tasks or too little variation for an interval)"
    return with_interval(gain, "+z.1f", " points")


def with_interval(estimate: Estimate, spec: str, unit: str = "") -> str:
    if estimate.low is None or estimate.high is None:
        return f"{estimate.mean:{spec}}{unit} (no interval)"
    return f"{estimate.mean:{spec}}{unit} (95% interval {estimate.low:{spec}} to {estimate.high:{spec}})"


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
    difference = paired_difference(rows[arm.id], rows[against.id])
    if pair.topic == "noise" and difference:
        moved = difference.share_better + difference.share_worse
        finding = f"a second run of the same harness changed {moved:.0%} of scores: {points(difference.gain)}"
    elif arm.unseen:
        finding = "in single runs on unseen instances, " + compared(
            f"the frozen {arm.name} harness", against.name, difference
        )
    else:
        finding = compared(arm.name, against.name, difference)
        if difference and difference.token_ratio and arm.method.does == "optimize":
            finding += f", on {with_interval(difference.token_ratio, '.2f', ' times the tokens')}"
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
            name: paired_difference(ladder[upper], ladder[lower]) for name, (upper, lower) in parts.items()
        }
        if gains := {name: difference.gain for name, difference in found.items() if difference}:
            yield Split(arm=name_of(arms[frozen.source]), **gains)


def split_sentence(split: Split) -> str:
    return (
        f"{split.arm.model}: of the {split.total.mean:+z.1f} points of {split.arm.harness}, stock components "
        f"gave {points(split.stock)}, editor-written ones {points(split.editor)}, and selection "
        f"and task-specific edits {points(split.selection)}."
    )
