"""Search results as the agent sees them."""

from collections.abc import Sequence
from typing import NamedTuple

from optimizer.support.text import one_line

MAX_HITS = 8


class Hit(NamedTuple):
    url: str
    title: str
    snippet: str


def listing(hits: Sequence[Hit]) -> str:
    entries = [
        f"{rank}. {one_line(hit.title, 120)}\n   url: {hit.url}\n   {one_line(hit.snippet, 300)}"
        for rank, hit in enumerate(hits[:MAX_HITS], 1)
    ]
    return "\n".join(entries) or "No page matches. Try other words."
