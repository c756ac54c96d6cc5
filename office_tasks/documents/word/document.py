"""Word documents. python-docx opens the package; the text comes from its XML, where revisions live."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docx.opc.part import XmlPart
from docx.oxml.parser import parse_xml
from docx.package import Package

from ..drawing import chart_lines, diagram_line
from ..layout import View
from ..package import mended
from .elements import R, W, Xml, children, find, local_name
from .emphasis import Styles
from .marks import REVISION_TAGS, Mark
from .numbering import Numbering, spell
from .runs import Context
from .story import Story

_STORIES = ("header", "footer", "footnotes", "endnotes", "comments")


def lines(path: Path, view: View) -> Iterator[str]:
    return _Document(path, view).lines()


def has_revisions(path: Path) -> bool:
    return bool(_Document(path, View()).authors())


class _Document:
    def __init__(self, path: Path, view: View) -> None:
        self._view, self._formatting = view.revisions, view.formatting
        package = Package.open(mended(path))
        self._main = package.main_document_part
        self._body: Xml = find(_xml(self._main), "body")
        if self._body is None:
            raise ValueError("it holds no Word document")
        self._numbering = next(map(_xml, self._parts("numbering")), None)
        self._styles = Styles(next(map(_xml, self._parts("styles")), None))
        self._cited: dict[tuple[str, str], tuple[str, Mark]] = {}
        self._citations: Counter[str] = Counter()

    def lines(self) -> Iterator[str]:
        yield from self._story(self._main).lines(self._body)
        yield from dict.fromkeys(self._margins())
        for kind in ("footnote", "endnote", "comment"):
            yield from self._notes(kind)
        if self._view == "marked" and (authors := self.authors()):
            yield f"[Tracked changes by {', '.join(authors)}]"

    def authors(self) -> list[str]:
        roots = [self._body, *(_xml(part) for kind in _STORIES for part in self._parts(kind))]
        changes = (change for root in roots for change in root.iter(*REVISION_TAGS))
        return sorted({change.get(W + "author") or "an unnamed author" for change in changes})

    def _margins(self) -> Iterator[str]:
        for reference in self._body.iter(W + "headerReference", W + "footerReference"):
            if not (part := self._main.related_parts.get(reference.get(R + "id"))):
                continue
            name = local_name(reference).removesuffix("Reference").title()
            yield from (f"[{name}] {line}" for line in self._story(part).lines(_xml(part)))

    def _notes(self, kind: str) -> Iterator[str]:
        """The notes that the visible text cites, in its order."""
        for part in self._parts(f"{kind}s"):
            notes = {note.get(W + "id"): note for note in children(_xml(part), kind)}
            if kind == "comment":
                # A comment that has lost its anchor is still somebody's words.
                for key in notes:
                    self._cite(kind, key, Mark.NONE)
            story = self._story(part)
            for (cited_kind, key), (sign, mark) in list(self._cited.items()):
                if cited_kind == kind and key in notes:
                    text = "\n".join(story.lines(notes[key], Mark.NONE if kind == "comment" else mark))
                    author = notes[key].get(W + "author")
                    yield f"{sign}{f' {author}' if author else ''}: {text.strip()}"

    def _cite(self, kind: str, key: str, mark: Mark) -> str:
        # As in Word, the views without markup have no comments.
        if kind == "comment" and self._view != "marked":
            return ""
        if (kind, key) not in self._cited:
            self._citations[kind] += 1
            number = spell(self._citations[kind], "lowerRoman" if kind == "endnote" else "decimal")
            self._cited[kind, key] = (f"[Comment {number}]" if kind == "comment" else f"[^{number}]", mark)
        return self._cited[kind, key][0]

    def _story(self, part: Any) -> Story:
        before, after = (Numbering(self._numbering, self._styles) for _ in range(2))
        links = {key: link.target_ref for key, link in part.rels.items() if link.is_external}

        def drawn(key: str) -> str:
            """A chart or a diagram, which is a part of its own."""
            if key not in part.related_parts:
                return ""
            root = _xml(part.related_parts[key])
            return "\n".join(chart_lines(root)) if local_name(root) == "chartSpace" else diagram_line(root)

        context = Context(links, self._cite, drawn, self._styles if self._formatting else None)
        return Story(self._view, before, after, context)

    def _parts(self, kind: str) -> list[Any]:
        links = self._main.rels.values()
        return [one.target_part for one in links if one.reltype.endswith(f"/{kind}") and not one.is_external]


def _xml(part: Any) -> Xml:
    """python-docx leaves the parts that it has no class for, such as footnotes, unparsed."""
    return part.element if isinstance(part, XmlPart) else parse_xml(part.blob)
