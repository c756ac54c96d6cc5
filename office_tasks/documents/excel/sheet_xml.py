"""A worksheet's XML, opened to be changed."""

from functools import cached_property
from typing import Any

from lxml import etree
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.formula.translate import Translator
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.worksheet.cell_range import CellRange

from ..errors import Refusal
from ..limits import MAX_PARSED_XML, MEGABYTE
from .book import Book, Sheet
from .cells import address, formula_of

Xml = Any
"""An lxml element. Unlike ElementTree, lxml keeps the prefixes that Excel depends on."""


class SheetXml:
    def __init__(self, book: Book, sheet: Sheet) -> None:
        if book.package.getinfo(sheet.part).file_size > MAX_PARSED_XML:
            raise Refusal(
                f"{sheet.name} is past the limit of {MAX_PARSED_XML // MEGABYTE} MB for changing a sheet"
            )
        self.root = parse(book.package.read(sheet.part))
        self._namespace = self.root.tag.rpartition("}")[0] + "}"
        self._rows: dict[int, Xml] = {}
        self.cells: dict[tuple[int, int], Xml] = {}
        number = 0
        for row in self.root.iterfind("{*}sheetData/{*}row"):
            number, column = int(row.get("r") or number + 1), 0
            row.set("r", str(number))
            self._rows[number] = row
            for cell in row.iterfind("{*}c"):
                column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
                cell.set("r", address(column, number))
                self.cells[number, column] = cell

    def cell(self, row: int, column: int) -> Xml:
        """A new one takes the style of its column, or else of the cell above it, unless that is a header."""
        if row not in self._rows:
            self._rows[row] = self._insert(self.root.find("{*}sheetData"), "row", str(row), int)
        if (row, column) not in self.cells:
            self._rows[row].attrib.pop("spans", None)
            cell = self._insert(self._rows[row], "c", address(column, row), coordinate_to_tuple)
            if style := self._style_for(row, column):
                cell.set("s", style)
            self.cells[row, column] = cell
            # The stated size is optional, and a wrong one hides cells from some readers.
            for size in self.root.findall("{*}dimension"):
                self.root.remove(size)
        return self.cells[row, column]

    def _style_for(self, row: int, column: int) -> str | None:
        for span in self.root.iterfind("{*}cols/*[@style]"):
            if int(span.get("min")) <= column <= int(span.get("max")) and span.get("style") != "0":
                return str(span.get("style"))
        if (above := self.cells.get((row - 1, column))) is None:
            return None
        is_header = above.get("t") in ("s", "inlineStr") and (row - 2, column) not in self.cells
        return None if is_header else str(above.get("s", ""))

    def _insert(self, parent: Xml, tag: str, name: str, order: Any) -> Xml:
        element = parent.makeelement(self._namespace + tag, r=name)
        earlier = next(
            (each for each in reversed(parent) if each.get("r") and order(each.get("r")) < order(name)), None
        )
        parent.insert(0, element) if earlier is None else earlier.addnext(element)
        return element

    def store(self, cell: Xml, kind: str, value: str) -> None:
        """Its formula stays. The kinds are those of a Cell."""
        etree.strip_elements(cell, "{*}v", "{*}is")
        for name in ("t", "vm"):
            cell.attrib.pop(name, None)
        if kind == "s" and cell.find("{*}f") is None:
            text = self.add(self.add(cell, "is"), "t", value)
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
            cell.set("t", "inlineStr")
        elif kind:
            self.add(cell, "v", value)
            cell.attrib.update({} if kind == "n" else {"t": "str" if kind == "s" else kind})

    def add(self, parent: Xml, tag: str, text: str | None = None) -> Xml:
        element = etree.SubElement(parent, self._namespace + tag)
        element.text = text and ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        return element

    def unshare(self) -> None:
        """Give each cell of a filled-down formula its own, so that one of them can be changed."""
        shared: dict[str, Translator] = {}
        for formula in self.root.iterfind(".//{*}f[@t='shared']"):
            formula.text = formula_of(formula, formula.getparent().get("r"), shared)[1:]
            formula.attrib.clear()

    @cached_property
    def blocks(self) -> list[tuple[CellRange, str]]:
        """Ranges that stand or fall with their first cell."""
        arrays = [(f, "an array formula") for f in self.root.iterfind(".//{*}f[@t='array']")]
        merged = [(each, "a merged range") for each in self.root.iterfind("{*}mergeCells/*")]
        return [(CellRange(each.get("ref")), what) for each, what in (*arrays, *merged)]


def parse(content: bytes) -> Xml:
    return etree.fromstring(content.lstrip(), etree.XMLParser(resolve_entities=False))


def serialize(root: Xml) -> bytes:
    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True))


def to_be_calculated(book: Book) -> dict[str, bytes | None]:
    """The parts that make Excel calculate afresh on opening. It would take an old chain for damage."""
    package = book.package
    root = parse(package.read(package.main))
    if (settings := root.find("{*}calcPr")) is None:
        earlier = ("sheets", "functionGroups", "externalReferences", "definedNames")
        last = list(root.iterchildren(*(f"{{*}}{name}" for name in earlier)))[-1]
        last.addnext(settings := root.makeelement(root.tag.removesuffix("workbook") + "calcPr"))
    settings.set("fullCalcOnLoad", "1")
    changed: dict[str, bytes | None] = {package.main: serialize(root)}
    for chain in package.related(package.main, "calcChain").values():
        changed[chain] = None
        for index in filter(None, [package.links_of(package.main), package.find("[Content_Types].xml")]):
            entries = parse(package.read(index))
            entries[:] = [
                each for each in entries if "calcChain" not in each.get("Type", each.get("ContentType", ""))
            ]
            changed[index] = serialize(entries)
    return changed
