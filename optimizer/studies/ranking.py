"""Whether an optimized weak model overtakes a strong one's default, and when that pays."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal

from optimizer.studies.claims import FULL_MARKS, Rows, compared, scored_in_all, verdict_of
from optimizer.studies.figures import points
from optimizer.studies.outcome import BreakEven, Ranking, Reversal
from optimizer.studies.plan import Plan
from optimizer.studies.results import ResultRow
from optimizer.studies.statistics.paired import Difference, paired_difference
from optimizer.studies.statistics.table import TIE
from optimizer.support.text import counted, dollars


def rank(plan: Plan, rows: Rows) -> Ranking | None:
    if not (plan.weak and plan.strong):
        return None

    def first(model: str, does: str, unseen: bool) -> Sequence[ResultRow]:
        return rows[arm.id] if (arm := plan.first_arm(model, does, unseen)) else []

    optimized = first(plan.weak, "optimize", False)
    shipped = _reversal(first(plan.weak, "run", False), optimized, first(plan.strong, "run", False))
    frozen = _reversal(
        first(plan.weak, "run", True), first(plan.weak, "frozen", True), first(plan.strong, "run", True)
    )
    tokens, usd = _mean_cost(optimized, "tokens"), _mean_cost(optimized, "usd")
    scores = [row.score for row in first(plan.weak, "frozen", True) if row.score is not None]
    worthless = BreakEven(unit="tokens", runs="never", reason="the frozen harness scored 0 on every instance")
    return Ranking(
        weak=plan.weak,
        strong=plan.strong,
        shipped=shipped,
        frozen=frozen,
        optimization_tokens=tokens,
        optimization_usd=usd,
        break_even=worthless if scores and not any(scores) else break_even(frozen.after, tokens, usd),
    )


def _mean_cost(rows: Sequence[ResultRow], unit: Literal["tokens", "usd"]) -> float | None:
    costs = [getattr(row, unit) for row in rows if row.score is not None]
    return fmean(costs) if costs and None not in costs else None


def _reversal(
    default: Sequence[ResultRow], optimized: Sequence[ResultRow], strong: Sequence[ResultRow]
) -> Reversal:
    default, optimized, strong = scored_in_all([default, optimized, strong])
    before, after = (paired_difference(each, strong, FULL_MARKS) for each in (default, optimized))
    return Reversal(
        before=before,
        after=after,
        reversed=bool(before and after and before.gain.mean < -TIE and after.gain.mean > TIE),
        survives_interval=(verdict_of(before), verdict_of(after)) == ("lower", "higher"),
    )


def break_even(frozen: Difference | None, tokens: float | None, usd: float | None) -> BreakEven:
    """`frozen` is the weak model's frozen harness less the strong default, on unseen instances."""
    if frozen is None or tokens is None or frozen.extra_tokens is None:
        return BreakEven(unit="tokens", runs=None, reason="no frozen harness was scored on unseen instances")
    unit: Literal["usd", "tokens"] = "tokens"
    cost, saving = tokens, -frozen.extra_tokens
    if usd is not None and frozen.extra_usd is not None and (usd or frozen.extra_usd):
        unit, cost, saving = "usd", usd, -frozen.extra_usd
    measure = "in dollars" if unit == "usd" else "in tokens, for want of prices"
    if frozen.gain.mean < -TIE:
        reason = "the frozen harness's mean is below the strong default's"
        if not frozen.gain.excludes_zero:
            reason += ", though the interval does not show that it is worse"
        return BreakEven(unit=unit, runs="never", reason=reason)
    if saving <= 0:
        reason = f"a run of the frozen harness costs no less than one of the strong default, {measure}"
        return BreakEven(unit=unit, runs="never", reason=reason)
    reason = f"counted {measure}"
    if frozen.gain.low is None or frozen.gain.low < -TIE:
        reason += ", and only if the frozen harness is really no worse, which the interval does not show"
    return BreakEven(unit=unit, runs=math.ceil(cost / saving), reason=reason)


def ranking_sentences(ranking: Ranking) -> Iterator[str]:
    yield _sentence("Shipped deliverables", "optimized", ranking.shipped, ranking)
    yield _sentence("Frozen harness, single runs on unseen instances", "frozen", ranking.frozen, ranking)
    if ranking.optimization_tokens is not None:
        usd = "an unknown price" if ranking.optimization_usd is None else dollars(ranking.optimization_usd)
        yield f"Optimizing {ranking.weak} cost {ranking.optimization_tokens:,.0f} tokens a task, at {usd}."
    runs = ranking.break_even.runs
    when = "not measured" if runs is None else "never" if runs == "never" else f"after {counted(runs, 'run')}"
    yield f"Break-even: {when} ({ranking.break_even.reason})."


def _sentence(claim: str, state: str, reversal: Reversal, ranking: Ranking) -> str:
    if not (reversal.before and reversal.after):
        return f"{claim}: not measured."
    if reversal.survives_interval:
        finding = "the ranking reversed, and that survives the intervals"
    elif reversal.reversed:
        finding = "the means changed places, but that does not survive the intervals"
    elif reversal.before.gain.mean >= -TIE:
        finding = f"there was no ranking to reverse, since {ranking.weak} did not start behind"
    else:
        finding = "the ranking did not reverse"
    after = compared(f"With its {state} harness {ranking.weak}", f"default {ranking.strong}", reversal.after)
    return f"{claim}: {finding}. {after}. With both at default the gap was {points(reversal.before.gain)}."
