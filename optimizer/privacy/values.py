"""Figures, dates, ids and addresses, each under a key that is the same however it is spelled."""

import re
from collections.abc import Iterator

from optimizer.support.secrets import Span

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May|MAY)|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_VALUE = re.compile(
    rf"""
      (?<![\w.+-])[\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+ | (?:(?<=://)|\bwww\.)[\w-]+(?:\.[\w-]+)+  # mail, host
    | (?<![^\W_])(?:
        (?P<date>\d{{4}}[-/._]\d\d?[-/._]\d\d?(?!\d) | \d\d?[-/.]\d\d?[-/.]\d{{4}}\b | \d\d?/\d\d?/\d\d\b
               | {_MONTH}\ {_DAY}\b(?:,?\ \d{{4}}\b)? | {_DAY}[ -](?:of\ )?{_MONTH}(?:[ ,-]\ ?\d{{4}}\b)?)
      | (?:\d{{3}}\)?[ .-]\d{{3}}[.-]\d{{4}} | \d{{3}}-\d\d-\d{{4}} | \+\d[\d -]{{7,16}}\d)(?!\d)  # phone
      | (?:[a-z]{{1,6}}[-_]?\d{{3}} | (?-i:[A-Z]{{1,6}})-[A-Z]?\d | (?=[a-z\d]{{6}})[a-z]*\d+[a-z]+\d)
        [a-z\d]*(?:[-_/]\d+)*  # id
      )
    | (?<![a-z\d])(?P<number>(?:\d{{1,3}}(?:[.\s]\d{{3}})+ | (?<!,)\d+),\d\d?(?!,?\d)
                | \d{{1,3}}(?:[,_'\u00a0\u202f]\d{{3}})+(?:\.\d+)?(?!\d) | \d+(?:\.\d+)?)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_STANDARD = re.compile(r"#((sha|md|iso|rfc|utf|cp|latin|windows|u?int|float|pep)\d+|[a-z]10+)")
_CONSTANTS = {12, 24, 255, 360, 365, 366, 999, 9999, 1440, 3600, 86400, *(2**power for power in range(33))}


def values_of(text: str) -> Iterator[tuple[str, Span]]:
    """A number's key is like `48213.75`, a date's like `@2031-5-4`, and any other like `#inv20417`."""
    for found in _VALUE.finditer(text):
        if number := found["number"]:
            if re.search(r",\d\d?$", number):
                number = number.replace(".", "").replace(",", ".")
            keys = [_plain(re.sub(r"[^\d.]", "", number))]
        elif found["date"]:
            keys = _date_keys(found[0].lower())
        else:
            keys = ["#" + re.sub(r"^www\.|[\W_]", "", found[0].lower())]
        yield from ((key, found.span()) for key in keys)


def shortened(key: str) -> set[str]:
    """The key, and those of the shorter ways to quote its value: rounded, or without the year."""
    if key[0] == "@":
        return {key, re.sub(r"@\d+", "@", key)}
    rounded = (_plain(f"{float(key):.{places}f}") for places in (0, 1, 2) if "." in key)
    return {key, *(each for each in rounded if rarity(each) >= 4 - ("." in each))}


def rarity(key: str) -> int:
    """How unlikely a text is to hold the value by chance: for a number, its significant digits."""
    if key[0] in "@#":
        return 0 if _STANDARD.fullmatch(key) else 9
    if float(key) in _CONSTANTS or re.fullmatch(r"(19|20)\d\d", key):
        return 0
    digits = key.replace(".", "").strip("0")
    # 25, 0.75 and 12.5 are as round as 20, 0.7 and 12.
    return len(digits) - (digits.endswith("5") and len(key) < 5 and len(digits) < 4)


def _plain(number: str) -> str:
    whole, _, fraction = number.partition(".")
    return f"{whole.lstrip('0') or '0'}.{fraction}".rstrip("0").rstrip(".")


def _date_keys(date: str) -> list[str]:
    """An ambiguous date has both its readings."""
    first, *rest = map(int, re.findall(r"\d+", date))
    if month := next((n for n, name in enumerate(_MONTHS, start=1) if name in date), None):
        return [f"@{rest[0] if rest else ''}-{month}-{first}"]
    second, third = rest
    if first > 31:
        return [f"@{first}-{second}-{third}"]
    year = third + 2000 * (third < 100)
    return [f"@{year}-{first}-{second}", f"@{year}-{second}-{first}"]
