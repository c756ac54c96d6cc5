"""What is inside one paragraph: runs, fields, links, drawings and references to notes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import and_

from ..equations import linear
from .elements import R, W, Xml, children, find, local_name, setting, switched_on
from .emphasis import Styles, symbol
from .marks import MARKS, Mark, Piece, mark_in

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_WRITTEN = ("t", "delText", "sym", "noBreakHyphen")
_REFERENCES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}


@dataclass
class _Field:
    form_value: str
    code: str = ""
    has_result: bool = False


@dataclass(frozen=True)
class Context:
    """What a paragraph may refer to."""

    links: dict[str, str]
    cite: Callable[[str, str, Mark], str]
    drawn: Callable[[str], str]
    styles: Styles | None
    """None if formatting is not shown."""


@dataclass
class Runs:
    hidden: Mark
    context: Context
    paragraph_style: str | None
    text_boxes: list[tuple[Xml, Mark]] = field(default_factory=list)
    _open_fields: list[_Field] = field(default_factory=list)

    def pieces(self, element: Xml, mark: Mark) -> Iterator[Piece]:
        """The visible text under an element. An unknown wrapper, like a content control, is looked into."""
        for child in element:
            name = local_name(child)
            if child.tag in MARKS:
                inner = mark | MARKS[child.tag]
            else:
                inner = mark | mark_in(find(child, "rPr")) if name == "r" else mark
            if name.endswith("Pr") or inner & self.hidden:
                continue
            if name == "AlternateContent":
                # Its branches hold the same content twice.
                yield from (piece for branch in child[:1] for piece in self.pieces(branch, inner))
            elif name == "hyperlink":
                yield from self._link(child, inner)
            elif name == "oMath":
                yield Piece(
                    linear(child, lambda each: not MARKS.get(each.tag, Mark.NONE) & self.hidden), inner
                )
            elif name == "rt":
                continue  # The reading of a Japanese word, which would run into the word itself.
            elif name == "txbxContent":
                self.text_boxes.append((child, inner))
            else:
                yield from self.pieces(child, inner)
                # Inside a field's code, the results of nested fields are not shown.
                if (text := self._text(name, child, inner)) and all(f.has_result for f in self._open_fields):
                    styles = self.context.styles if name in _WRITTEN else None
                    yield Piece(text, inner, styles.emphases(element, self.paragraph_style) if styles else ())

    def _text(self, name: str, element: Xml, mark: Mark) -> str:
        if name in ("t", "delText"):
            fonts = find(element.getparent(), "rPr", "rFonts")
            if fonts is not None and (font := fonts.get(W + "ascii")) in ("Symbol", "Wingdings"):
                return "".join(symbol(font, ord(letter)) for letter in element.text or "")
            return element.text or ""
        if name in _CHARACTERS:
            return _CHARACTERS[name]
        if name in _REFERENCES:
            return self.context.cite(_REFERENCES[name], element.get(W + "id"), mark)
        if name == "sym":
            return symbol(element.get(W + "font", ""), int(element.get(W + "char", "fffd"), 16))
        if name == "drawing" and element.find(f".//{W}txbxContent") is None:
            for link in element.iter("{*}chart", "{*}relIds"):
                return self.context.drawn(link.get(R + "id") or link.get(R + "dm"))
            description = next((one.get("descr") for one in element.iter("{*}docPr")), None)
            return f"[Picture: {description}]" if description else "[Picture]"
        if name == "fldChar":
            return self._field_boundary(element)
        if name in ("instrText", "delInstrText") and self._open_fields:
            self._open_fields[-1].code += element.text or ""
        return ""

    def _link(self, element: Xml, mark: Mark) -> list[Piece]:
        pieces = list(self.pieces(element, mark))
        address = self.context.links.get(element.get(R + "id"), "")
        if (
            pieces
            and address
            and address.removeprefix("mailto:") not in "".join(piece.text for piece in pieces)
        ):
            pieces.append(Piece(f" <{address}>", reduce(and_, (piece.mark for piece in pieces))))
        return pieces

    def _field_boundary(self, element: Xml) -> str:
        kind = element.get(W + "fldCharType")
        if kind == "begin":
            self._open_fields.append(_Field(form_value=_form_value(find(element, "ffData"))))
        elif kind == "separate" and self._open_fields:
            self._open_fields[-1].has_result = True
        elif kind == "end" and self._open_fields:
            ended = self._open_fields.pop()
            link = re.match(r'\s*HYPERLINK\s+"([^"]+)"', ended.code)
            return f" <{link[1]}>" if link else ended.form_value
        return ""


def _form_value(form: Xml | None) -> str:
    """A check box or drop-down list keeps its state in its settings, and has no result text."""
    if (box := find(form, "checkBox")) is not None:
        return "☒" if switched_on(box, "default" if find(box, "checked") is None else "checked") else "☐"
    menu = find(form, "ddList")
    entries = [entry.get(W + "val", "") for entry in children(menu, "listEntry")]
    chosen = int(setting(menu, "result") or setting(menu, "default") or 0)
    return "".join(entries[chosen : chosen + 1])
