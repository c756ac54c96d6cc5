"""How two versions of a file differ. The length of the answer follows the change, not the file."""

import filecmp
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from office_tasks.documents import DocumentError, parts, read_text
from office_tasks.documents.excel.changes import Changes
from office_tasks.documents.imports import IMPORT_LOCK
from office_tasks.documents.layout import printable
from office_tasks.documents.reader import PACKAGES, READERS, WORKBOOKS
from optimizer.support.text import clip, counted, listed
from optimizer.trajectory.text_diff import MAX_DIFF_CHARS, text_difference

_LARGEST_TEXT = 50_000_000
_CHARS_A_CHANGE = 90
_MOST_PAGES_DRAWN = 100


class Difference(NamedTuple):
    text: str = ""
    """Empty if the files agree. Notes stand in parentheses, and other lines are changes."""
    lost: tuple[str, ...] = ()
    """What only the first file has, such as `6 sparklines`. The text tells it too."""


def file_difference(one: Path, other: Path, limit: int = MAX_DIFF_CHARS) -> Difference:
    if filecmp.cmp(one, other, shallow=False):
        return Difference()
    endings = {path.suffix.lower() for path in (one, other)}
    try:
        if endings <= set(PACKAGES):
            return _office_difference(one, other, limit, are_workbooks=endings <= set(WORKBOOKS))
        if endings & set(READERS):
            return Difference(_read_difference(one, other, limit) or _unread_difference(one, other))
        if max(path.stat().st_size for path in (one, other)) <= _LARGEST_TEXT:
            return Difference(text_difference(read_text(one), read_text(other), limit))
        cause = "too large to compare"
    except DocumentError as error:
        cause = str(error).removeprefix(f"{one}: ").removeprefix(f"{other}: ")
        cause = f"{'-' if str(error).startswith(f'{one}: ') else '+'} is not readable: {cause}"
    sizes = f"({one.stat().st_size:,} bytes in -, {other.stat().st_size:,} in +; {cause})"
    return Difference(sizes if (pictures := _picture_difference(one, other)) is None else pictures)


def _read_difference(one: Path, other: Path, limit: int) -> str:
    return text_difference(read_text(one), read_text(other), limit, headed=True)


def _unread_difference(one: Path, other: Path) -> str:
    """Of files with the same text. A PDF holds the time at which it was made, so its pages are compared."""
    if {path.suffix.lower() for path in (one, other)} != {".pdf"}:
        return "(the same text, but the files differ)"
    from office_tasks.documents.pdf_marks import page_digests

    before, after = (page_digests(path, _MOST_PAGES_DRAWN) for path in (one, other))
    if pages := [number for number, (a, b) in enumerate(zip(before, after, strict=False), 1) if a != b]:
        return f"(the same text, but these pages look different: {listed(pages, 20)})"
    if len(before) == _MOST_PAGES_DRAWN:
        return f"(the same text, and the first {len(before)} pages look alike)"
    return ""


def _office_difference(one: Path, other: Path, limit: int, *, are_workbooks: bool) -> Difference:
    before, after = parts.inventory(one), parts.inventory(other)
    lost, gained = parts.in_words(before - after), parts.in_words(after - before)
    if are_workbooks:
        changes = _workbook_changes(one, other, _stamp(one), _stamp(other))
        text = clip(printable(changes.text(max(limit // _CHARS_A_CHANGE, 3))), limit)
        for names, count in ((lost, changes.lost_results), (gained, changes.new_results)):
            names += [f"the stored results of {counted(count, 'formula')}"] * bool(count)
    else:
        text = _read_difference(one, other, limit)
    notes = [
        f"({word}: {', '.join(names)})" for word, names in (("lost", lost), ("only in +", gained)) if names
    ]
    (images, links), (new_images, new_links) = parts.images_and_links(one), parts.images_and_links(other)
    if replaced := min(len(images - new_images), len(new_images - images)):
        notes.append(f"({counted(replaced, 'image')} replaced)")
    for side, addresses in (("-", links - new_links), ("+", new_links - links)):
        notes += [f"(links only in {side}: {printable(listed(sorted(addresses)))})"] * bool(addresses)
    if not text and not notes and (changed := _changed_parts(one, other)):
        notes.append(f"(the same content, but the layout or settings may differ in {listed(changed)})")
    return Difference("\n".join(filter(None, [*notes, text])), tuple(lost))


@lru_cache(maxsize=16)
def _workbook_changes(one: Path, other: Path, *stamps: object) -> Changes:
    """Kept, since a judge's prompt asks for one pair several times."""
    with IMPORT_LOCK:  # Imported late because it brings openpyxl.
        from office_tasks.documents.excel.comparison import compare

    return compare(one, other)


def _stamp(path: Path) -> object:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_ctime_ns


def _changed_parts(one: Path, other: Path) -> list[str]:
    with ZipFile(one) as old, ZipFile(other) as new:
        before, after = ({(part.filename, part.CRC) for part in each.infolist()} for each in (old, new))
    return sorted({name for name, _ in before ^ after if not name.startswith("docProps/")})


def _picture_difference(one: Path, other: Path) -> str | None:
    """None unless both are pictures."""
    with IMPORT_LOCK:
        from PIL import Image, ImageChops

    with suppress(OSError, Image.DecompressionBombError), Image.open(one) as old, Image.open(other) as new:
        if any(getattr(each, "n_frames", 1) > 1 for each in (old, new)):
            return "(pictures with several pages or frames, in files that differ)"
        if old.size != new.size:
            return f"(pictures of different sizes: {old.size} in -, {new.size} in +)"
        area = ImageChops.difference(old.convert("RGBA"), new.convert("RGBA")).getbbox(alpha_only=False)
        return f"(pictures of {old.size} pixels, which differ within the box {area})" if area else ""
    return None
