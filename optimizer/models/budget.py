"""Limits in tokens and dollars that hold however many calls are in flight."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from optimizer.errors import BudgetSpentError
from optimizer.models import provider
from optimizer.models.ledger import Bill
from optimizer.models.model import Model, Usage

SHORTEST_USEFUL_REPLY = 64


def cost(model: Model, input_tokens: int, output_tokens: int) -> Usage:
    usage = Usage(input=input_tokens, output=output_tokens)
    return usage.model_copy(update={"usd": provider.price(model, usage)})


class Budget:
    def __init__(self, tokens: int | None = None, usd: float | None = None) -> None:
        self._token_limit, self._usd_limit = tokens, usd
        self.spent_tokens = 0
        self.spent_usd: float | None = 0.0
        self.refused = False
        self._kept_back: tuple[float, float] = (0, 0)
        self._held: list[Usage] = []
        self._released = asyncio.Event()

    def charge(self, tokens: int, usd: float | None) -> None:
        self.spent_tokens += tokens
        self.spent_usd = None if usd is None or self.spent_usd is None else self.spent_usd + usd

    def keep_back(self, tokens: float, usd: float) -> None:
        """Refuse calls that would leave less than this, which is at most half of each limit."""
        self._kept_back = min(tokens, (self._token_limit or 0) / 2), min(usd, (self._usd_limit or 0) / 2)

    @asynccontextmanager
    async def reserve(self, model: Model, input_tokens: int, max_tokens: int) -> AsyncIterator[int]:
        """Hold back the most that a call can cost, and give the reply length that the budget allows."""
        if self._token_limit is None and self._usd_limit is None:
            yield max_tokens
            return
        while not self._fits(hold := cost(model, input_tokens, max_tokens)):
            if self._held:
                self._released.clear()
                await self._released.wait()
            elif max_tokens > SHORTEST_USEFUL_REPLY:
                max_tokens = max(SHORTEST_USEFUL_REPLY, max_tokens * 3 // 4)
            else:
                self.refused = True
                raise BudgetSpentError("The budget is spent.")
        self._held.append(hold)
        try:
            yield max_tokens
        finally:
            self._held.remove(hold)
            self._released.set()

    def _fits(self, hold: Usage) -> bool:
        holds = [*self._held, hold]
        tokens = self.spent_tokens + self._kept_back[0] + sum(each.input + each.output for each in holds)
        usd = (self.spent_usd or 0) + self._kept_back[1] + sum(each.usd or 0 for each in holds)
        return (self._token_limit is None or tokens <= self._token_limit) and (
            self._usd_limit is None or usd <= self._usd_limit
        )


def against_budget(bill: Bill) -> tuple[int, float | None]:
    """What was billed, and what lost calls may have cost."""
    tokens, usd = bill
    return tokens.total + tokens.lost_tokens, None if usd is None else usd + tokens.lost_usd
