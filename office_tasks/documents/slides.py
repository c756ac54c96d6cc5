"""PowerPoint decks: each slide's text, tables, chart data, diagrams, comments and notes."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from .drawing import chart_lines, diagram_line, paragraphs
from .layout import View, table_row
from .package import Package, link_id


def lines(path: Path, view: View) -> Iterator[str]:
    with Package(path) as package:
        deck, parts = package.xml(package.main), package.related(package.main, "slide")
        if not deck.tag.endswith("}presentation"):
            raise ValueError("it holds no slides")
        listed = [link_id(each) for each in deck.iterfind("{*}sldIdLst/*")]
        for number, key in enumerate(filter(parts.__contains__, listed), 1):
            yield from _Slide(package, parts[key], view.formatting).lines(number)


class _Slide:
    def __init__(self, package: Package, part: str, formatting: bool) -> None:
        self._package, self._part, self._formatting = package, part, formatting

    def lines(self, number: int) -> Iterator[str]:
        root = self._package.xml(self._part)
        yield f"## Slide {number}{' (hidden)' if root.get('show') in ('0', 'false') else ''}"
        shapes = root.findall("{*}cSld/{*}spTree/*")
        for shape in sorted(shapes, key=lambda shape: _role(shape) not in ("title", "ctrTitle")):
            yield from self._shape(shape)
        for page in self._package.related_xml(self._part, "notesSlide"):
            bodies = (shape for shape in page.iterfind(".//{*}sp") if _role(shape) == "body")
            if notes := "\n".join(line for body in bodies for line in paragraphs(body, self._formatting)):
                yield f"[Notes] {notes}"
        for comments in self._package.related_xml(self._part, "comments") if self._formatting else ():
            yield from (f"[Comment] {c.findtext('{*}text') or ' '.join(paragraphs(c))}" for c in comments)

    def _shape(self, shape: Element) -> Iterator[str]:
        kind = shape.tag.rpartition("}")[2]
        if kind in ("grpSp", "Choice", "AlternateContent"):
            # The branches of AlternateContent hold the same shapes twice.
            for child in shape[:1] if kind == "AlternateContent" else shape:
                yield from self._shape(child)
        elif kind == "pic":
            yield f"[Picture] {''.join(e.get('descr', '') for e in shape.iterfind('.//{*}cNvPr'))}".rstrip()
        elif kind == "sp":
            yield from paragraphs(shape, self._formatting)
        elif kind == "graphicFrame":
            for row in shape.iterfind(".//{*}tr"):
                yield table_row(
                    "\n".join(paragraphs(cell, self._formatting)) for cell in row.iterfind("{*}tc")
                )
            for chart in self._linked(shape, "chart", "chart", "id"):
                yield from chart_lines(chart)
            yield from map(diagram_line, self._linked(shape, "relIds", "diagramData", "dm"))

    def _linked(self, shape: Element, tag: str, kind: str, attribute: str) -> list[Element]:
        parts = self._package.related(self._part, kind)
        keys = (link_id(link, attribute) for link in shape.iterfind(f".//{{*}}{tag}"))
        return [self._package.xml(parts[key]) for key in keys if key in parts]


def _role(shape: Element) -> str | None:
    return next((each.get("type") for each in shape.iterfind("{*}nvSpPr/{*}nvPr/{*}ph")), None)
