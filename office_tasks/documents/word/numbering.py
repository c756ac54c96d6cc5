"""What Word puts before a paragraph and does not store: its list number, and its rank as a heading."""

import re
from collections import defaultdict
from collections.abc import Iterator

from .elements import W, Xml, children, find, setting, switched_on
from .emphasis import Styles

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LAST_SPELLED = 32_767  # Word's own highest list number


def spell(number: int, style: str | None) -> str:
    """A number in one of Word's formats; any other comes out in digits."""
    if style == "none":
        return ""
    if style == "decimalZero":
        return f"{number:02}"
    if style == "ordinal":
        ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if number % 100 in (11, 12, 13) else number % 10, "th")
        return f"{number}{ending}"
    if not 0 < number <= _LAST_SPELLED:
        return str(number)
    if style in ("lowerLetter", "upperLetter"):
        repeats, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) * (repeats + 1)
    elif style in ("lowerRoman", "upperRoman"):
        text = ""
        for numeral, worth in _ROMAN.items():
            repeats, number = divmod(number, worth)
            text += numeral * repeats
    else:
        return str(number)
    return text.upper() if style.startswith("upper") else text


class Numbering:
    """Counts paragraphs as they come, so each must be labelled once and in order."""

    def __init__(self, numbering: Xml | None, styles: Styles) -> None:
        self._styles = styles
        self._lists = {one.get(W + "numId"): one for one in children(numbering, "num")}
        self._schemes = {one.get(W + "abstractNumId"): one for one in children(numbering, "abstractNum")}
        # Lists that share a scheme share its counters.
        self._counters: defaultdict[Xml, dict[int, int]] = defaultdict(dict)
        self._restarted: set[tuple[Xml, int]] = set()

    def heading(self, properties: Xml | None) -> str:
        for style in self._lineage(properties):
            if found := re.fullmatch(r"heading (\d)|title", (setting(style, "name") or "").lower()):
                return "#" * int(found[1] or 1) + " "
        return ""

    def label(self, properties: Xml | None) -> str:
        styles = list(self._lineage(properties))
        sources = [find(properties, "numPr"), *(find(style, "pPr", "numPr") for style in styles)]
        the_list = self._lists.get(_first(sources, "numId"))
        if the_list is None:
            return ""
        scheme = self._scheme(the_list)
        overrides = {int(one.get(W + "ilvl")): one for one in children(the_list, "lvlOverride")}
        levels = {int(one.get(W + "ilvl")): one for one in children(scheme, "lvl")}
        levels |= {depth: level for depth, one in overrides.items() for level in children(one, "lvl")}
        linked = {setting(level, "pStyle"): depth for depth, level in levels.items()}
        by_style = (linked[name] for style in styles if (name := style.get(W + "styleId")) in linked)
        depth = int(setting(sources[0], "ilvl") or next(by_style, _first(sources, "ilvl") or 0))
        if depth not in levels:
            return ""

        counters = self._counters[scheme]
        restart = setting(overrides.get(depth), "startOverride")
        if restart and (the_list, depth) not in self._restarted:
            self._restarted.add((the_list, depth))
            counters[depth] = int(restart) - 1
        for other, level in levels.items():
            start = int(setting(overrides.get(other), "startOverride") or setting(level, "start") or 0)
            if other < depth:
                counters.setdefault(other, start)
            elif other == depth:
                counters[other] = counters.get(other, start - 1) + 1
            elif depth < int(setting(level, "lvlRestart") or other):
                counters.pop(other, None)
        return _written(levels, depth, counters)

    def _scheme(self, the_list: Xml) -> Xml | None:
        scheme = self._schemes.get(setting(the_list, "abstractNumId"))
        if style := setting(scheme, "numStyleLink"):
            owner = self._lists.get(setting(next(self._styles.lineage(style), None), "pPr", "numPr", "numId"))
            return self._schemes.get(setting(owner, "abstractNumId"))
        return scheme

    def _lineage(self, properties: Xml | None) -> Iterator[Xml]:
        return self._styles.lineage(setting(properties, "pStyle"))


def _first(sources: list[Xml | None], name: str) -> str | None:
    return next((value for source in sources if (value := setting(source, name))), None)


def _written(levels: dict[int, Xml], depth: int, counters: dict[int, int]) -> str:
    level = levels[depth]
    if setting(level, "numFmt") == "bullet":
        return "  " * depth + "•"

    def number(found: re.Match[str]) -> str:
        cited = int(found[1]) - 1
        style = setting(levels.get(cited), "numFmt")
        in_digits = switched_on(level, "isLgl") and style != "decimalZero"
        return spell(counters.get(cited, 1), "decimal" if in_digits else style)

    return re.sub(r"%(\d)", number, setting(level, "lvlText") or "")
