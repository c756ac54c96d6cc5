"""The table of paired differences: which comparisons a reader needs, and in what order."""

from collections.abc import Sequence
from typing import NamedTuple

from optimizer.studies.arms import Arm
from optimizer.studies.figures import costs, span
from optimizer.studies.names import Names
from optimizer.studies.outcome import Claim, Line
from optimizer.studies.plan import Plan
from optimizer.studies.statistics.paired import Difference


class Compared(NamedTuple):
    """A claim that was measured, with its arms."""

    arm: Arm
    against: Arm
    claim: Claim
    difference: Difference
    among: int = 1
    """How many comparisons it was picked from, for being the largest."""

    @property
    def is_clear(self) -> bool:
        return self.difference.gain.stands_out_of(self.among)

    @property
    def scores(self) -> tuple[str, str]:
        assert self.difference.scores
        return f"{self.difference.scores[0]:.1f}", f"{self.difference.scores[1]:.1f}"

    @property
    def is_loops_gain(self) -> bool:
        return self.claim.topic == "gain" and self.arm.method.does == "optimize"


def in_order(plan: Plan, measured: Sequence[Compared]) -> list[Compared]:
    """The most important first. Controls are set against each other only where there is nothing else."""
    optimizes = any(each.is_loops_gain for each in measured)

    def place(each: Compared) -> tuple[bool, int, bool, float]:
        topic, size = each.claim.topic, 0.0
        if topic == "rival":
            rank = 0 if plan.weak or not optimizes else 5
        elif each.against.method.stock == "all":
            rank = 6
        elif topic in ("ablation", "sensitivity"):
            rank, size = 4, abs(each.difference.gain.mean)
        else:
            rank = 1 if each.is_loops_gain else {"control": 2, "unseen": 3}.get(topic, 5)
        return bool(plan.weak) and each.arm.model != plan.weak, rank, not (size and each.is_clear), -size

    wanted = [each for each in measured if each.arm.method.topic not in ("control", "noise")]
    return sorted(wanted or measured, key=place)


def line(each: Compared, plan: Plan, names: Names) -> Line:
    arm, against, gain = each.arm, each.against, each.difference.gain
    roles = {plan.weak: "weak", plan.strong: "strong"}
    first, second = (f"{roles.get(a.model) or names.spoken(a.model)} {a.name}" for a in (arm, against))
    first = first if len({other.model for other in plan.arms}) > 1 else arm.name
    second = second if against.model != arm.model else against.name
    return Line(
        comparison=f"{first} vs {second}{', unseen' * arm.unseen}",
        scores=" vs ".join(each.scores),
        difference=f"{gain.mean:+z.1f}",
        interval=span(gain, "+z.1f") or "",
        cost=" vs ".join(costs(each.difference) or ["unknown"]),
        verdict=each.claim.verdict,
    )
