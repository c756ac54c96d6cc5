"""What a workbook holds besides cells: comments, charts, drawings and rules, each as a line."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from openpyxl.utils import get_column_letter

from ..drawing import chart_title, paragraphs
from ..layout import one_cell
from ..package import link_id
from .book import Book, Sheet
from .cells import address, rich_text


def comments(book: Book, sheet: Sheet) -> Iterator[str]:
    for part in book.package.related_xml(sheet.part, "comments"):
        for comment in part.iterfind(".//{*}comment"):
            yield f"[Comment on {comment.get('ref')}] {one_cell(rich_text(comment[0]))}"


def features(book: Book, sheet: Sheet) -> Iterator[str]:
    """The sheet's rows must have been read."""
    hidden = [each for each in sheet.rest.iterfind("{*}cols/*") if each.get("hidden") in ("1", "true")]
    spans = [[get_column_letter(int(each.attrib[end])) for end in ("min", "max")] for each in hidden]
    if spans:
        yield f"[Hidden columns] {', '.join(':'.join(dict.fromkeys(span)) for span in spans)}"
    yield from comments(book, sheet)
    for part in book.package.related(sheet.part, "drawing").values():
        yield from map(one_cell, _drawings(book, part))
    if places := [each.findtext("{*}sqref") or "" for each in sheet.rest.iterfind(".//{*}sparkline")]:
        yield f"[Sparklines] {', '.join(places)}"
    for rule in sheet.rest.iterfind(".//{*}dataValidation"):
        yield f"[Validation on {_range(rule)}] {_rule(rule)}"
    for group in sheet.rest.iterfind(".//{*}conditionalFormatting"):
        for rule in group.iterfind("{*}cfRule"):
            look = book.styles.conditional(int(rule.attrib["dxfId"])) if rule.get("dxfId") else ""
            yield f"[Conditional format on {_range(group)}] {_rule(rule)}{f': {look}' * bool(look)}"
    for table in book.package.related_xml(sheet.part, "table"):
        yield f"[Table on {table.get('ref')}] {table.get('displayName')}"
    for pivot in book.package.related_xml(sheet.part, "pivotTable"):
        yield f"[Pivot table] {pivot.get('name')}"


def names(book: Book) -> Iterator[str]:
    for name in book.root.iterfind("{*}definedNames/*"):
        if not name.get("name", "").startswith("_xl"):
            yield f"[Name] {name.get('name')} = {one_cell(name.text or '')}"


def _drawings(book: Book, part: str) -> Iterator[str]:
    charts = book.package.related(part, "chart") | book.package.related(part, "chartEx")
    for anchor in book.package.xml(part):
        corner = [int(anchor.findtext(f".//{{*}}from/{{*}}{each}") or 0) + 1 for each in ("col", "row")]
        place = address(*corner)
        for link in anchor.iterfind(".//{*}chart"):
            if link_id(link) in charts:
                yield f"[Chart at {place}] {_chart(book.package.xml(charts[link_id(link)]))}"
        for picture in anchor.iterfind(".//{*}pic//{*}cNvPr"):
            yield f"[Picture at {place}] {picture.get('descr', '')}".rstrip()
        for shape in anchor.iterfind(".//{*}sp"):
            text = " ".join(paragraphs(shape))
            yield f"[Text box at {place}] {text}" if text else f"[Shape at {place}]"


def _chart(root: Element) -> str:
    plots = [each.tag.rpartition("}")[2] for each in root.iterfind(".//{*}plotArea/*")]
    kinds = ", ".join(plot.removesuffix("Chart") for plot in plots if plot.endswith("Chart"))
    data = ", ".join(
        each.text or "" for key in ("val", "yVal") for each in root.iterfind(f".//{{*}}{key}//{{*}}f")
    )
    return f"{chart_title(root)} ({kinds} of {data})".lstrip()


def _range(rule: Element) -> str:
    return rule.get("sqref") or rule.findtext("{*}sqref") or ""


def _rule(rule: Element) -> str:
    formulas = ("".join(each.itertext()) for each in rule if each.tag.rpartition("}")[2].startswith("f"))
    return one_cell(" ".join(filter(None, [rule.get("type"), rule.get("operator"), *formulas])))
