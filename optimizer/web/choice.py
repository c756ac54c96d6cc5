"""Which web a run's agents see."""

from collections.abc import Sequence
from pathlib import Path

from optimizer.web.addresses import Network
from optimizer.web.cached import Cached
from optimizer.web.corpus import Corpus
from optimizer.web.internet import Internet
from optimizer.web.protocol import Web


def open_web(
    corpus: Path | None,
    cache: Path,
    online: bool,
    provider: str | None = None,
    allowed: Sequence[Network] = (),
) -> Web | None:
    """A task with a corpus sees only that corpus, even when the network is allowed."""
    if corpus:
        return Corpus(corpus)
    return Cached(Internet(provider, allowed), cache) if online else None
