"""An analysis as Markdown whose tables also line up in a terminal."""

import re
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from tabulate import tabulate

from optimizer.studies.analysis import Analysis
from optimizer.studies.figures import span
from optimizer.studies.statistics.intervals import Estimate
from optimizer.support.text import dollars

# An underscore inside a word means nothing in Markdown, and names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<|~&]|(?<![^\W_])_|_(?![^\W_])")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


def render_analysis(analysis: Analysis) -> str:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        number=_number, percent=_percent, interval=_interval, table=_table, text=as_text, dollars=_dollars
    )
    source = files("optimizer.studies").joinpath("analysis.md.jinja").read_text(encoding="utf-8")
    return environment.from_string(source).render(dict(analysis)).strip()


def as_text(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", _CONTROL.sub(" ", str(value)))


def _number(value: float | None, spec: str = "z.2f") -> str | None:
    return None if value is None else format(value, spec)


def _percent(share: float | None) -> str | None:
    return _number(share, "z.0%")


def _interval(estimate: Estimate | None, sign: str = "") -> str | None:
    if estimate is None:
        return None
    spec = f"{sign}z.2f"
    return format(estimate.mean, spec) + (f" ({ends})" if (ends := span(estimate, spec)) else "")


def _dollars(usd: float | None) -> str | None:
    return None if usd is None else dollars(usd)


def _table(rows: list[dict[str, object]]) -> str:
    """Columns that are unknown in every row are left out."""
    shown = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    cells = [["n/a" if row[name] is None else as_text(row[name]) for name in shown] for row in rows]
    return str(tabulate(cells, shown, tablefmt="github", disable_numparse=True))
