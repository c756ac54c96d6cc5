"""Scores and costs as text. Costs are in money where prices are known, and otherwise in tokens."""

from optimizer.studies.statistics.intervals import Estimate
from optimizer.studies.statistics.paired import Difference
from optimizer.support.text import dollars


def span(estimate: Estimate, spec: str) -> str | None:
    """None for an interval of no width too, which would only feign certainty."""
    if estimate.low is None or estimate.high is None:
        return None
    low, high = (format(end, spec) for end in (estimate.low, estimate.high))
    return None if low == high else f"{low} to {high}"


def with_interval(estimate: Estimate, spec: str, unit: str = "") -> str:
    ends = span(estimate, spec)
    return f"{estimate.mean:{spec}}{unit}" + (f" (95% interval {ends})" if ends else "")


def points(gain: Estimate) -> str:
    return with_interval(gain, "+z.1f", " points")


def costs(difference: Difference) -> tuple[str, str] | None:
    """What a task cost under the arm and under the other, in one unit."""
    if difference.usd and any(difference.usd):
        return dollars(difference.usd[0]), dollars(difference.usd[1])
    if difference.tokens:
        return f"{difference.tokens[0]:,.0f}", f"{difference.tokens[1]:,.0f} tokens"
    return None


def cost_ratio(difference: Difference) -> tuple[Estimate, str] | None:
    """How many times the other's cost the arm had, and of what. None against an arm that was free."""
    if difference.usd and any(difference.usd):
        return (difference.usd_ratio, "money") if difference.usd_ratio else None
    return (difference.token_ratio, "tokens") if difference.token_ratio else None
