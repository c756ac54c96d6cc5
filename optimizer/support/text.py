"""Shortening text, and putting names, counts and money into words."""

import math
from collections.abc import Sequence


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text[: limit * 20].split())
    return line if len(line) <= limit else line[: max(limit - 1, 0)] + "…"


def clip(text: str, limit: int | None) -> str:
    """At most `limit` characters: the start and the end, and how much lay between."""
    if limit is None or len(text) <= limit:
        return text
    room = limit - len(f"\n[… {len(text)} characters cut …]\n")
    if room < 20:
        return text[: max(limit, 0)]
    tail = room // 3
    return f"{text[: room - tail]}\n[… {len(text) - room} characters cut …]\n{text[-tail:]}"


def listed(items: Sequence[object], limit: int = 5) -> str:
    shown = ", ".join(map(str, items[:limit]))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit} more"


def words(identifier: str) -> str:
    return identifier.replace("_", " ")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def dollars(usd: float | None) -> str:
    """To the cent, and below a dollar to three significant digits, so that small sums can be compared."""
    if usd is None:
        return "unknown"
    places = 2 if usd == 0 else max(2, 2 - math.floor(math.log10(abs(usd))))
    whole, fraction = f"{abs(usd):,.{min(places, 9)}f}".split(".")
    return f"{'-' * (usd < 0)}${whole}.{fraction.rstrip('0').ljust(2, '0')}"
