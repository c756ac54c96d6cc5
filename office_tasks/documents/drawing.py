"""What Word, Excel and PowerPoint draw alike: the text of shapes, charts and diagrams."""

from collections.abc import Iterator
from typing import Any

from .equations import linear
from .layout import Emphasis, marked_up, table_row


def paragraphs(holder: Any, formatting: bool = True) -> list[str]:
    found = (
        "  " * int(next((each.get("lvl", 0) for each in paragraph.iterfind("{*}pPr")), 0))
        + marked_up(_run(child, formatting) for child in paragraph)
        for paragraph in holder.iterfind(".//{*}p")
    )
    return [text for text in found if text.strip()]


def _run(element: Any, formatting: bool) -> tuple[str, list[Emphasis]]:
    if str(element.tag).endswith("}br"):
        return "\n", []
    if str(element.tag).endswith("}m"):
        return linear(element), []
    text, look = element.findtext("{*}t") or "", element.find("{*}rPr")
    if look is None or not formatting:
        return text, []
    baseline = float(look.get("baseline", "0").rstrip("%"))
    shown: dict[Emphasis, bool] = {
        "struck": look.get("strike", "noStrike") != "noStrike",
        "highlighted": look.find("{*}highlight") is not None,
        "superscript": baseline > 0,
        "subscript": baseline < 0,
    }
    return text, [emphasis for emphasis in shown if shown[emphasis]]


def chart_title(root: Any) -> str:
    title = root.find("{*}chart/{*}title")
    return "" if title is None else " ".join(paragraphs(title)) or title.findtext(".//{*}v") or ""


def chart_lines(root: Any) -> Iterator[str]:
    """Its title, and its data as a table."""
    yield f"[Chart] {chart_title(root)}".rstrip()
    above = None
    for series in root.iterfind(".//{*}ser"):
        labels = _points(series, "cat", "xVal")
        if labels != above:
            yield table_row(["", *labels.values()])
        above = labels
        values = _points(series, "val", "yVal")
        name = "".join(_points(series, "tx").values())
        yield table_row([name, *(values.get(index, "") for index in labels or values)])


def diagram_line(root: Any) -> str:
    return f"[Diagram] {' | '.join(paragraphs(root))}".rstrip()


def _points(series: Any, *names: str) -> dict[str, str]:
    points = (point for name in names for point in series.iterfind(f"{{*}}{name}//{{*}}pt"))
    found: dict[str, str] = {}
    for point in points:
        found.setdefault(point.get("idx"), point.findtext("{*}v") or "")
    return found
