"""One run's part in a budget that holds over a whole stream."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from optimizer.errors import BudgetSpentError
from optimizer.models.budget import Budget, against_budget
from optimizer.models.ledger import Bill
from optimizer.models.model import Model


class BudgetShare(Budget):
    """Counts the run's own spending, and asks the stream's budget before every call."""

    def __init__(self, whole: Budget, counted: Bill) -> None:
        """`counted` is what the run spent before a resume, which `whole` holds already."""
        super().__init__()
        self._whole = whole
        tokens, usd = against_budget(counted)
        self._counted = tokens, usd or 0.0

    def charge(self, tokens: int, usd: float | None) -> None:
        super().charge(tokens, usd)
        before, self._counted = self._counted, (self.spent_tokens, self.spent_usd or 0.0)
        self._whole.charge(self._counted[0] - before[0], self._counted[1] - before[1])

    @asynccontextmanager
    async def reserve(self, model: Model, input_tokens: int, max_tokens: int) -> AsyncIterator[int]:
        try:
            async with self._whole.reserve(model, input_tokens, max_tokens) as allowed:
                yield allowed
        except BudgetSpentError:
            self.refused = True
            raise
