"""How many charts, images, comments and so on an Office file holds, to tell what a save has lost."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from . import limits
from .errors import DocumentError, naming
from .layout import count
from .package import Package


class _Kind(NamedTuple):
    noun: str
    parts: str
    elements: str = ""
    """A pattern for the tags that are counted. With none, the parts themselves are."""
    precious: bool = True
    """Ordinary edits do not remove one in passing."""


_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>]")
_SHEETS = "xl/worksheets/*.xml"
_KINDS = (
    _Kind("chart", "*/charts/chart*.xml"),
    _Kind("diagram", "*/diagrams/data*.xml"),
    _Kind("image", "xl/drawings/*.xml", "pic"),
    _Kind("image", "word/*.xml", "pic"),
    _Kind("image", "ppt/slides/*.xml", "pic"),
    _Kind("text box", "xl/drawings/*.xml", "txBody"),
    _Kind("text box", "word/*.xml", "txbx"),
    _Kind("connector", "xl/drawings/*.xml", "cxnSp"),
    _Kind("macro project", "*/vbaproject.bin"),
    _Kind("embedded file", "*/embeddings/*.bin"),
    _Kind("comment", "xl/*comment*.xml", "comment"),
    _Kind("comment", "word/comments.xml", "comment"),
    _Kind("comment", "ppt/comments/*.xml", "cm"),
    _Kind("threaded comment", "xl/threadedcomments/*.xml", "threadedComment"),
    _Kind("sparkline", _SHEETS, "sparkline"),
    _Kind("validation", _SHEETS, "dataValidation"),
    _Kind("conditional format", _SHEETS, "cfRule"),
    _Kind("form control", "xl/ctrlprops/*.xml"),
    _Kind("pivot table", "xl/pivottables/*.xml"),
    _Kind("slicer", "xl/slicers/*.xml"),
    _Kind("data connection", "xl/connections.xml", "connection"),
    _Kind("Excel table", "xl/tables/*.xml"),
    _Kind("footnote", "word/document.xml", "footnoteReference|endnoteReference"),
    _Kind("equation", "*.xml", "oMath"),
    _Kind("animation", "ppt/slides/*.xml", "bldP|animEffect"),
    _Kind("link", _SHEETS, "hyperlink", precious=False),
    _Kind("link", "word/*.xml", "hyperlink", precious=False),
    _Kind("field", "word/*.xml", "fldSimple|instrText", precious=False),
    _Kind("content control", "word/*.xml", "sdt", precious=False),
    _Kind("merged range", _SHEETS, "mergeCell", precious=False),
    _Kind("frozen pane", _SHEETS, "pane", precious=False),
    _Kind("filter", _SHEETS, "autoFilter", precious=False),
    _Kind("sheet protection", _SHEETS, "sheetProtection", precious=False),
)
PRECIOUS = frozenset(kind.noun for kind in _KINDS if kind.precious)


def inventory(path: Path) -> Counter[str]:
    found: Counter[str] = Counter()
    with naming(path):
        limits.check_package(path)
        with Package(path) as package:
            for name in package.namelist():
                kinds = [kind for kind in _KINDS if fnmatch(name.replace("\\", "/").lower(), kind.parts)]
                content = _without_cells(package.read(name)) if any(kind.elements for kind in kinds) else b""
                for kind in kinds:
                    tags = rf"<(?:\w+:)?(?:{kind.elements})[\s/>]".encode()
                    found[kind.noun] += len(re.findall(tags, content)) if kind.elements else 1
            # Pictures in cells and headers have no tag among these.
            found["image"] = max(found["image"], len(_media(package)))
    return +found


def images_and_links(path: Path) -> tuple[set[int], set[str]]:
    """The checksums of its images, and the addresses that it links to."""
    with naming(path), Package(path) as package:
        links = (link for name in package.namelist() if name.endswith(".rels") for link in package.xml(name))
        return _media(package), {
            link.get("Target", "") for link in links if link.get("TargetMode") == "External"
        }


def _media(package: Package) -> set[int]:
    return {part.CRC for part in package.infolist() if "/media/" in part.filename and part.file_size}


def precious_kinds(paths: Iterable[Path]) -> list[str]:
    """Those that any of these files holds, with `formula` among them."""
    found: set[str] = set()
    for path in paths:
        with suppress(DocumentError):
            found |= inventory(path).keys() & PRECIOUS | ({"formula"} if has_formulas(path) else set())
    return sorted(found)


def has_formulas(path: Path) -> bool:
    """False too for a file that cannot be read."""
    with suppress(DocumentError), naming(path):
        limits.check_package(path)
        with Package(path) as package:
            sheets = [name for name in package.namelist() if fnmatch(name.lower(), _SHEETS)]
            return any(map(_has_formula, map(package.read, sheets)))
    return False


def _has_formula(content: bytes) -> bool:
    """Sparklines and rules have such tags too, but after the cells."""
    return bool(_FORMULA.search(content, 0, max(content.rfind(b"sheetData"), 0)))


def _without_cells(content: bytes) -> bytes:
    """They are most of a large sheet, and hold nothing that is counted."""
    start, end = content.find(b"sheetData"), content.rfind(b"sheetData")
    return content[:start] + content[end:] if start >= 0 else content


def in_words(counts: Counter[str]) -> list[str]:
    return [count(number, noun).replace("boxs", "boxes") for noun, number in counts.items()]
