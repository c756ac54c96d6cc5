"""Filling a template. Every value is scrubbed and escaped on its way into the page."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup

from optimizer.report import PAGE
from optimizer.report.costs import cost
from optimizer.report.diffs import diff_lines, tracked
from optimizer.report.names import aliases, purpose
from optimizer.report.scrub import Scrubber
from optimizer.report.wording import TONES, fitted, short_words
from optimizer.support.text import clip, counted, dollars, one_line, words


def write_page(folder: Path, template: str, scrub: Scrubber, **values: Any) -> Path:
    html = _environment().get_template(f"{template}.jinja").render(values, scrub=scrub)
    partial = folder / f"{PAGE}.part"
    partial.write_text(html, encoding="utf-8")
    return partial.replace(folder / PAGE)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("optimizer.report"),
        autoescape=True,
        finalize=_scrubbed,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        scrubbed=_scrubbed,
        verbatim=_verbatim,
        fitted=fitted,
        short_words=short_words,
        purpose=purpose,
        aliases=aliases,
        cost=cost,
        clip=clip,
        one_line=one_line,
        words=words,
        counted=counted,
        dollars=dollars,
        diff_lines=diff_lines,
        tracked=tracked,
        tone=lambda name: TONES.get(name, "plain"),
        number=lambda value, spec=",.0f": "–" if value is None else format(value, spec),
    )
    style, script = (
        Markup((files("optimizer.report") / "templates" / name).read_text(encoding="utf-8"))
        for name in ("page.css", "page.js")
    )
    script_hash = Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode())
    environment.globals.update(style=style, script=script, script_hash=script_hash)
    return environment


@jinja2.pass_context
def _scrubbed(context: Context, value: Any) -> Any:
    """Also a filter, for text about to be cut or split: half a key is no longer recognized."""
    return context["scrub"](value) if isinstance(value, str) and not isinstance(value, Markup) else value


@jinja2.pass_context
def _verbatim(context: Context, text: str) -> str:
    """With its paths left in. Follow it with `e`, or the page scrubs the text after all."""
    return str(context["scrub"].keys_only(text))
