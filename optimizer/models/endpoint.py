"""What an endpoint has accepted and refused so far, and so what to try when a refusal is not understood."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from optimizer.models import history
from optimizer.models.model import SMALLEST_WINDOW, Message

_OURS = frozenset({"seed", "stop"})
"""Parameters that no user has asked for, and that may go on a mere suspicion."""


@dataclass(frozen=True)
class Variant:
    """One way to put a request."""

    left_out: frozenset[str] = frozenset()
    form: history.Form | None = None
    stale: frozenset[str] = frozenset()
    """Signed thinking that no longer fits the messages before it."""

    def without(self, parameters: Collection[str]) -> "Variant":
        return replace(self, left_out=self.left_out.union(parameters))

    def messages(self, given: Sequence[Message]) -> list[Message]:
        sent = list(history.mended(given))
        if self.stale:
            sent = [history.keeping(m) if history.signature(m) in self.stale else m for m in sent]
        return self.form(sent) if self.form else sent


class Endpoint:
    def __init__(self) -> None:
        self.variant = Variant()
        self.accepted: set[str] = set()
        """The parameters and the shapes of message that were in an answered request."""
        self._longest = 0
        self.extra_thinking = 0
        """The most that one reply has cost beyond its completion tokens."""

    def accept(
        self, variant: Variant, messages: Sequence[Message], parameters: Collection[str], size: int
    ) -> None:
        """A parameter that passed before was refused only for its value, so it is sent again."""
        self.variant = Variant(
            left_out=self.variant.left_out | (variant.left_out - self.accepted),
            form=variant.form or self.variant.form,
            stale=self.variant.stale | variant.stale,
        )
        self.accepted |= {*parameters, *history.shapes(messages)}
        self._longest = max(self._longest, size)

    def may_overflow(self, size: int) -> bool:
        """Not if a request that was clearly longer has passed. Sizes are estimated tokens."""
        return size > max(SMALLEST_WINDOW, self._longest * 0.9)

    def alternatives(
        self, refused: Variant, messages: Sequence[Message], parameters: Collection[str]
    ) -> Iterator[Variant]:
        """Each changes one thing that could be the cause. What has passed before is not under suspicion."""
        tried = [refused.messages(messages)]
        if signed := set(filter(None, map(history.signature, tried[0]))):
            yield replace(refused, stale=refused.stale | signed)
        if not self.accepted.issuperset(history.shapes(tried[0])):
            for variant in (replace(refused, form=form) for form in history.FORMS):
                if (reformed := variant.messages(messages)) not in tried:
                    tried.append(reformed)
                    yield variant
        if untried := _OURS.intersection(parameters) - self.accepted:
            yield refused.without(untried)
