"""How two versions of a file differ. The length of the answer follows the change, not the file."""

import filecmp
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from optimizer.support.text import clip, listed
from optimizer.trajectory.files import Folder

MAX_DIFF_CHARS = 6000
_MOST_LINES_ALIGNED = 2000
_LONG_LINE = 240
_CONTEXT = 50
_SHORTEST_HUNK = 300
_STORED_RESULT = re.compile(r"(?:(?<=\| )|(?<=\d: ))(?![A-Z]+\d+: )[^|\n]+? (?=\[=)")
_UNCHANGED_LINE = re.compile(r"\n .*")
_ELEMENT = re.compile(rb"<(?:\w+:)?([A-Za-z]\w*)")
_CUT = "[The rest is left out"
_OFFICE = (".docx", ".docm", ".xlsx", ".xlsm", ".pptx", ".pptm")


def file_difference(
    name: str, before: Folder, after: Folder, limit: int = MAX_DIFF_CHARS, was: str = ""
) -> str:
    """A unified diff with notes in parentheses, or nothing if they agree. `was` is the file's name before."""
    one, other = before.path(was or name), after.path(name)
    assert one and other
    if filecmp.cmp(one, other, shallow=False):
        return ""
    old, new = before.text(was or name), after.text(name)
    if old is None or new is None:
        return _picture_difference(one, other)
    notes = []
    if _CUT in old[-100:] + new[-100:]:
        # Plain text is quick to read whole. A large office file is not.
        if one.suffix.lower() not in (*_OFFICE, ".xls", ".xltx", ".dotx", ".pdf"):
            old, new = (path.read_text(encoding="utf-8-sig", errors="replace") for path in (one, other))
        else:
            old, new = _up_to_last_shared_line(old, new), _up_to_last_shared_line(new, old)
            notes.append("(the files are too long to be compared to their ends)")
    if name.lower().endswith(_OFFICE):
        stored = [len(_STORED_RESULT.findall(text)) for text in (old, new)]
        # Most libraries drop every stored result on saving, which would drown the few real changes.
        if any(stored) and not all(stored):
            old, new = _STORED_RESULT.sub("", old), _STORED_RESULT.sub("", new)
            notes.append(f"(formulas with a stored result: {stored[0]} in -, {stored[1]} in +)")
        notes += _markup_difference(one, other, same_text=old == new and not notes)
    return "\n".join(filter(None, [text_difference(old, new, limit), *notes]))


def text_difference(old: str, new: str, limit: int = MAX_DIFF_CHARS) -> str:
    """If the changes do not all fit, those shown are spread over the whole text."""
    one, other = ([line.rstrip() for line in text.rstrip().splitlines()] for text in (old, new))
    hunks = list(_hunks(*_alignable(one, other))) if one != other else []
    if sum(map(len, hunks)) > limit:
        hunks = [_UNCHANGED_LINE.sub("", hunk) for hunk in hunks]
    if sum(map(len, hunks)) <= limit:
        return "\n".join(hunks)
    count = min(len(hunks), max(limit // _SHORTEST_HUNK, 1))
    shown = [hunks[round(at * (len(hunks) - 1) / max(count - 1, 1))] for at in range(count)]
    more = [f"({len(hunks) - count} more changes lie between these)"] if count < len(hunks) else []
    return "\n".join([*(clip(hunk, limit // count) for hunk in shown), *more])


def _up_to_last_shared_line(text: str, other: str) -> str:
    """Two texts that were cut at the same length end at different rows, which is no change."""
    lines, theirs = text.splitlines()[:-1], set(other.splitlines())
    last = max((at for at, line in enumerate(lines) if line in theirs), default=len(lines))
    return "\n".join(lines[: last + 1])


def _alignable(one: list[str], other: list[str]) -> tuple[list[str], list[str]]:
    """Aligning is quadratic at worst, so long texts first lose the lines that they share."""
    if max(len(one), len(other)) <= _MOST_LINES_ALIGNED:
        return one, other
    counts, other_counts = Counter(one), Counter(other)
    if counts == other_counts:
        first = max(_shared_start(one, other) - 1, 0)
        return one[first : first + _MOST_LINES_ALIGNED], other[first : first + _MOST_LINES_ALIGNED]
    old, new = (
        [line for at, line in enumerate(side) if not at or counts[line] != other_counts[line]]
        for side in (one, other)
    )
    return old, new


def _hunks(one: list[str], other: list[str]) -> Iterator[str]:
    for group in SequenceMatcher(None, one, other).get_grouped_opcodes(1):
        lines = ["@@"]
        for kind, start, end, other_start, other_end in group:
            old, new = one[start:end], other[other_start:other_end]
            if kind == "equal":
                lines += [f" {line[:_CONTEXT]}{'…' * (len(line) > _CONTEXT)}" for line in old]
                continue
            if len(old) == len(new):
                old, new = map(list, zip(*map(_around_the_change, old, new), strict=True))
            lines += [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
        yield "\n".join(lines)


def _around_the_change(old: str, new: str) -> tuple[str, str]:
    if max(len(old), len(new)) <= _LONG_LINE:
        return old, new
    start = max(_shared_start(old, new) - _CONTEXT, 0)
    end = max(_shared_start(old[start:][::-1], new[start:][::-1]) - 2 * _CONTEXT, 0)
    old, new = ("…" * bool(start) + line[start : len(line) - end] + "…" * bool(end) for line in (old, new))
    return old, new


def _shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))


def _markup_difference(one: Path, other: Path, *, same_text: bool) -> list[str]:
    """What an office file holds beyond its text: formatting, charts, drawings."""
    with suppress(BadZipFile), ZipFile(one) as old, ZipFile(other) as new:
        parts, other_parts = ({(p.filename, p.CRC) for p in each.infolist()} for each in (old, new))
        changed = sorted({name for name, _ in parts ^ other_parts if not name.startswith("docProps/")})
        before, after = (_elements(each, changed) for each in (old, new))
        # Long names, such as sparklineGroup, tell a reader most.
        notes = [
            f"(markup only in {side}: {listed(sorted(names, key=lambda name: (-len(name), name)), 20)})"
            for side, names in (("-", before - after), ("+", after - before))
            if names
        ]
        if changed and same_text:
            notes.insert(0, f"(the same text, but these parts differ: {listed(changed)})")
        return notes
    return []


def _elements(package: ZipFile, parts: list[str]) -> set[str]:
    held = [name for name in parts if name in package.NameToInfo and name.endswith(".xml")]
    return {found.decode() for name in held for found in set(_ELEMENT.findall(package.read(name)))}


def _picture_difference(one: Path, other: Path) -> str:
    from PIL import Image, ImageChops

    with suppress(OSError, Image.DecompressionBombError), Image.open(one) as old, Image.open(other) as new:
        if old.size != new.size:
            return f"(pictures of different sizes: {old.size} in -, {new.size} in +)"
        area = ImageChops.difference(old.convert("RGBA"), new.convert("RGBA")).getbbox(alpha_only=False)
        return f"(pictures of {old.size} pixels, which differ within the box {area})" if area else ""
    return f"(not readable as text: {one.stat().st_size:,} bytes in -, {other.stat().st_size:,} in +)"
