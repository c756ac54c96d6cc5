"""A run of paragraphs and tables (the body, a header, a note) as lines, in one view of its revisions."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..layout import table_row
from .elements import W, Xml, find, local_name, setting
from .marks import HIDDEN_BY, MARKS, Mark, Piece, bracketed, joined, mark_in
from .numbering import Numbering
from .runs import Context, Runs

_MOST_COLUMNS = 63  # Word's limit


@dataclass
class Story:
    view: str
    # Revisions renumber a list, so the text before them and the text after them are counted apart.
    before: Numbering
    after: Numbering
    context: Context

    def lines(self, container: Xml, inherited: Mark = Mark.NONE) -> Iterator[str]:
        hidden = HIDDEN_BY[self.view]
        # Where a paragraph's mark is gone, its text runs on into the next one and takes that one's style.
        pieces: list[Piece] = []
        boxes: list[tuple[Xml, Mark]] = []
        for block, mark in self._visible(container, ("p", "tbl", "altChunk"), inherited):
            if block.tag == W + "p":
                pieces += Runs(hidden, self.context, setting(block, "pPr", "pStyle"), boxes).pieces(
                    block, mark
                )
                ending = mark | mark_in(find(block, "pPr", "rPr"))
                if ending & hidden:
                    continue
                yield from self._paragraph(self._prefix(find(block, "pPr"), ending), pieces, ending, boxes)
            else:
                rows = (
                    ["[Embedded content, not read]"] if block.tag != W + "tbl" else self._table(block, mark)
                )
                if not rows:
                    continue
                yield from self._paragraph([], pieces, Mark.NONE, boxes)
                yield from rows
            pieces, boxes = [], []
        yield from self._paragraph([], pieces, Mark.NONE, boxes)

    def _visible(self, container: Xml, names: tuple[str, ...], mark: Mark) -> Iterator[tuple[Xml, Mark]]:
        """Children of these names, found through wrappers such as content controls."""
        for child in container[:1] if local_name(container) == "AlternateContent" else container:
            name = local_name(child)
            inner = mark | MARKS.get(child.tag, Mark.NONE)
            if name in ("tr", "tc"):
                inner |= mark_in(find(child, f"{name}Pr"))
            if name.endswith("Pr") or inner & HIDDEN_BY[self.view]:
                continue
            if name in names:
                yield child, inner
            else:
                yield from self._visible(child, names, inner)

    def _table(self, table: Xml, inherited: Mark) -> list[str]:
        rows = []
        for row, row_mark in self._visible(table, ("tr",), inherited):
            cells = []
            for cell, mark in self._visible(row, ("tc",), row_mark):
                span = min(int(setting(cell, "tcPr", "gridSpan") or 1), _MOST_COLUMNS)
                cells += ["\n".join(self.lines(cell, mark)), *[""] * (span - 1)]
            if cells:
                indent = min(int(setting(row, "trPr", "gridBefore") or 0), _MOST_COLUMNS)
                rows.append(table_row([""] * indent + cells))
        return rows

    def _prefix(self, properties: Xml | None, ending: Mark) -> list[Piece]:
        earlier = find(properties, "pPrChange", "pPr")
        earlier = properties if earlier is None else earlier
        was_counted = Mark.INSERTED not in ending | mark_in(find(earlier, "numPr"))
        old = self.before.label(earlier) if was_counted and self.view != "accepted" else ""
        new = self.after.label(properties) if Mark.DELETED not in ending and self.view != "rejected" else ""
        heading = Piece(self.after.heading(earlier if self.view == "rejected" else properties), Mark.NONE)
        if not (old and new) or old == new:
            mark = Mark.NONE if old == new else Mark.DELETED if old else Mark.INSERTED
            return [heading, Piece(f"{old or new} " if old or new else "", mark)]
        return [heading, Piece(old, Mark.DELETED), Piece(new, Mark.INSERTED), Piece(" ", Mark.NONE)]

    def _paragraph(
        self, prefix: list[Piece], pieces: list[Piece], ending: Mark, boxes: list[tuple[Xml, Mark]]
    ) -> Iterator[str]:
        if any(piece.text.strip() for piece in pieces):
            if self.view != "marked":
                yield joined(prefix + pieces).rstrip().lstrip("\n")
            else:
                # A paragraph added or removed whole needs no sign for its mark; a split or a join does.
                whole = all(ending in piece.mark for piece in pieces)
                sign = [] if whole else [Piece("¶", ending)]
                yield bracketed(prefix + pieces + sign).rstrip().lstrip("\n")
        for box, mark in boxes:
            yield from (f"[Text box] {line}" for line in self.lines(box, mark))
