"""Keys and passwords: by their shape, or as the value of a key-like environment variable."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache

Span = tuple[int, int]
_SHORTEST = 8
_KEY_LIKE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL)S?(_ID|_BEDROCK|_\d+)?$", re.IGNORECASE)
_SHAPES = re.compile(
    r"""
      -----BEGIN[ A-Z]*PRIVATE\ KEY-----[\w\s+/=]*
    | \b(?:sk|rk|gsk|xai|hf|gh[opsur]|github_pat|glpat|xox[abprs]|pypi|npm)[-_]
      (?=[\w-]{0,99}[\dA-Z])[\w-]{16,}
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b
    | \bAIza[\w-]{30,}
    | (?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}
    | \bBearer\ (?=[\w.~+/-]*\d)[\w.~+/-]{16,}
    | (?<=://)[^\s/:@{<$]+:[^\s/@{<$]++(?=@)
    | (?i:api[_-]?key|secret|token|passw(?:or)?d)["']?\ ?[:=]\ ?["']?
      (?=[^\s"']{0,200}\d)(?=[^\s"']{0,200}[A-Za-z])[^\s"'()\[\]{}<>]{8,}(?![^\s"'])
    """,
    re.VERBOSE,
)
_is_key_like = cache(_KEY_LIKE.search)


def secret_spans(text: str) -> Iterator[Span]:
    for found in _SHAPES.finditer(text):
        yield found.span()
    for name in filter(_is_key_like, os.environ):
        value = os.environ[name]
        # A plain word, such as the "anything" that a local server accepts, would be found everywhere.
        plain = value.isalpha() and value.islower() and len(value) < 2 * _SHORTEST
        if len(value) >= _SHORTEST and not plain and value in text:
            yield from (found.span() for found in re.finditer(re.escape(value), text))


def without_secrets(text: str, known: Iterable[str] = ()) -> str:
    """`known` are keys that neither their shape nor their variable's name need give away."""
    if len(text) < _SHORTEST:
        return text
    for key in known:
        if len(key) >= _SHORTEST:
            text = text.replace(key, "[key]")
    pieces, position = [], 0
    for start, end in sorted(secret_spans(text)):
        if start >= position:
            pieces += [text[position:start], "[key]"]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def holds_secret(text: str) -> bool:
    return any(secret_spans(text))
