"""What an agent's `search` and `fetch` tools call."""

from typing import Protocol


class Web(Protocol):
    """Read-only, and run outside the sandbox. Failures are WebErrors."""

    async def search(self, query: str) -> str: ...

    async def fetch(self, url: str) -> str: ...


class WebError(Exception):
    """A search or fetch failed; the agent is shown the message."""
