"""Search through one of litellm's providers, and fetch from the public web."""

import os
from collections.abc import Sequence

from optimizer.models.provider import litellm
from optimizer.support.secrets import without_secrets
from optimizer.support.text import one_line
from optimizer.web.addresses import Network, may_reach
from optimizer.web.hits import MAX_HITS, Hit, listing
from optimizer.web.protocol import WebError

_SEARCH_SECONDS = 30
# In order of choice. Perplexity comes last, since its key may be there for its models.
_VARIABLES = {
    "tavily": "TAVILY_API_KEY",
    "brave": "BRAVE_API_KEY",
    "exa_ai": "EXA_API_KEY",
    "serper": "SERPER_API_KEY",
    "searchapi": "SEARCHAPI_API_KEY",
    "linkup": "LINKUP_API_KEY",
    "firecrawl": "FIRECRAWL_API_KEY",
    "parallel_ai": "PARALLEL_AI_API_KEY",
    "google_pse": "GOOGLE_PSE_API_KEY",
    "you_com": "YOUCOM_API_KEY",
    "searxng": "SEARXNG_API_BASE",
    "perplexity": "PERPLEXITYAI_API_KEY",
}
HOW_TO_SET_UP = "Set a key such as TAVILY_API_KEY or BRAVE_API_KEY, or search_provider in harnessopt.toml."


def choose_provider(named: str | None) -> str:
    if not named:
        if found := next((name for name, variable in _VARIABLES.items() if os.environ.get(variable)), None):
            return found
        raise WebError(f"No search provider is set up, though fetch works. {HOW_TO_SET_UP}")
    known = sorted(provider.value for provider in litellm().types.utils.SearchProviders)
    if named not in known:
        raise WebError(f"Unknown search_provider {named}. The providers are: {', '.join(known)}.")
    return named


class Internet:
    def __init__(self, provider: str | None, allowed: Sequence[Network] = ()) -> None:
        self._provider = provider
        self._allowed = allowed

    async def search(self, query: str) -> str:
        if not query:
            raise WebError("The query has no words.")
        provider = choose_provider(self._provider)
        try:
            found = await litellm().asearch(query, provider, max_results=MAX_HITS, timeout=_SEARCH_SECONDS)
        except Exception as error:  # Providers raise every type there is.
            cause = one_line(without_secrets(str(error)).partition("Traceback")[0], 300)
            raise WebError(f"The search through {provider} failed: {cause}") from error
        return listing(
            [Hit(r.url, r.title, f"{r.date}: {r.snippet}" if r.date else r.snippet) for r in found.results]
        )

    async def fetch(self, url: str) -> str:
        from optimizer.web.download import fetch_text

        return await fetch_text(url, lambda address: may_reach(address, self._allowed))
