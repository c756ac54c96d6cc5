"""What work cost, in money first where the prices are known."""

from optimizer.runs.result import Result
from optimizer.support.text import counted, dollars


def cost(usd: float | None, tokens: int) -> str:
    used = counted(tokens, "token")
    return f"{used}, at an unknown price" if usd is None else f"{dollars(usd)} for {used}"


def cost_of_run(result: Result, *, optimized: bool, in_set: bool) -> list[str]:
    whole, first = f"{cost(result.usd, result.tokens.total)}.", result.reference
    if in_set:
        return [whole, "That is this task's share. The learning is billed to the whole set."]
    if not optimized or not first or not result.tokens.total > first.tokens > 0:
        return [whole]
    if result.usd and first.usd:
        against = f"{_times(result.usd / first.usd)} times the {dollars(first.usd)}"
    elif result.usd:
        return [whole, f"The first attempt alone, as in a plain run, cost {cost(first.usd, first.tokens)}."]
    else:
        against = f"{_times(result.tokens.total / first.tokens)} times the {counted(first.tokens, 'token')}"
    return [whole, f"That is {against} of the first attempt alone, which is what a plain run costs."]


def _times(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"
