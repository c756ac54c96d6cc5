"""Drawing with matplotlib, once for both the page and files that stand alone."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

CHARTS = "charts"
INK, SOFT, RULE, CARD = "#1c1e21", "#5b6068", "#dcdcd6", "#ffffff"
SERIES = ("#1f63c9", "#b04c06", "#0e7460", "#9339b0", "#6e6712")
# On the page each colour gives way to a CSS variable, so that a chart follows light and dark.
_VARIABLES = {INK: "ink", SOFT: "soft", RULE: "rule", CARD: "card"}
_VARIABLES |= {colour: f"series-{number}" for number, colour in enumerate(SERIES)}
_WIDTH = 4.1
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "text.parse_math": False,
    "font.size": 9,
    **dict.fromkeys(("text.color", "ytick.labelcolor", "xtick.labelcolor"), INK),
    "axes.labelcolor": SOFT,
    **dict.fromkeys(("axes.edgecolor", "grid.color"), RULE),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.spines.left", "legend.frameon"), False),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
    "axes.axisbelow": True,
    "figure.constrained_layout.use": True,
}


class Chart(NamedTuple):
    title: str
    svg: str
    pdf: bytes

    @property
    def name(self) -> str:
        return f"{CHARTS}/{self.title.lower().replace(' ', '-')}"

    @property
    def inline(self) -> Markup:
        """It keeps its own colours as fallbacks, so that it can be copied out of the page."""
        svg = re.sub(r'<g id="[^"]*"', "<g", self.svg.partition("<svg")[2])
        svg = re.sub(r"<style.*?</style>", "", svg)  # It would apply to the whole page.
        svg = re.sub(rf"(?<=: )({'|'.join(_VARIABLES)})", lambda c: f"var(--{_VARIABLES[c[0]]}, {c[0]})", svg)
        return Markup('<svg role="img" aria-label="{}"').format(self.title) + Markup(svg)

    def save(self, folder: Path) -> None:
        (folder / CHARTS).mkdir(exist_ok=True)
        (folder / f"{self.name}.svg").write_text(self.svg, encoding="utf-8")
        (folder / f"{self.name}.pdf").write_bytes(self.pdf)


@contextmanager
def drawing(height: float) -> Iterator[Axes]:
    with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # In an SVG, the viewer's fonts draw the text.
        yield Figure(figsize=(_WIDTH, height)).add_subplot()


def finished(axes: Axes, title: str) -> Chart:
    svg, pdf, figure = io.StringIO(), io.BytesIO(), axes.figure
    assert isinstance(figure, Figure)
    # The salt keeps the ids of a page's charts apart.
    with matplotlib.rc_context({"svg.hashsalt": title}):
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    figure.set_layout_engine("none")
    figure.savefig(pdf, format="pdf", metadata={"Title": title, "CreationDate": None})
    return Chart(title, svg.getvalue(), pdf.getvalue())
