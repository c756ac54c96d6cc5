"""Figures that the model typed into a result, and that it had nowhere seen."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from office_tasks.task import ANSWER_FILE
from optimizer.support.text import listed
from optimizer.trajectory import calls
from optimizer.trajectory.names import is_document, is_named_in
from optimizer.trajectory.signals.run import Act, Run
from optimizer.trajectory.types import Signal

MAX_FIGURES = 2000
_NUMBER = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?"
_FIGURE = re.compile(
    rf"(?<![\w.#/-])(?<!\d:)-?([$€£]?)({_NUMBER})(\s?(?:%|percent\b|thousand\b|[mb]illion\b)|[kKMB]\b)?"
    r"(?!\w|[./:-]\d)"
)
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_LABEL = re.compile(
    r"^\W{0,8}\d+(?:[.)]|(?:\.\d+)+\.?)\s(?=[A-Z*])|^\| *\d{1,2} *\||^## (?:Page|Slide) .*"
    r"|(?:§|\b(?i:section|clause|article|page|step|item|row|slide|table|figure|rule|no\.))s? ?\d[\d.]*"
    rf"|\b\d\d? {_MONTH}\b|\b{_MONTH}\.? \d\d?\b(?![.,]?\d)",
    re.MULTILINE,
)
_SCALES = {"%": 0.01, "p": 0.01, "k": 1e3, "t": 1e3, "m": 1e6, "b": 1e9}
_EVERYDAY = {*range(13), 24, 60, 100, 365, 1000, *range(1900, 2101)}


class Figure(NamedTuple):
    text: str
    value: float
    slack: float
    """Half a unit of the last digit: how far rounding can have moved it."""
    scale: float


def untraced_figures(run: Run) -> Iterator[Signal]:
    # With nothing to consult, every figure comes from the model's head, as the user intended.
    consulted = run.inputs.names or any(not act.wrote for act in run.acts)
    if not consulted or (not run.files and _record_is_clipped(run)):
        return
    for path in run.results if run.files or run.made else (ANSWER_FILE,):
        reply = run.trajectory.final_message.strip()
        text = run.text(path) if run.files or run.made else reply
        if not text or not (is_document(path) or path.endswith(".json")):
            continue
        answer = run.last_write(path) is None and text.strip() == reply
        figures = {figure.value: figure for figure in _figures(_LABEL.sub("", text[:200_000]))}
        if untraced := _untraced(run, dict(list(figures.items())[:MAX_FIGURES]), answer):
            where = "the answer" if answer else path
            shown = listed([figure.text for figure in untraced])
            detail = f"{where} gives {shown}, typed by the model and found in no input or tool result"
            yield Signal(kind="untraced_figure", step=min(untraced.values()), detail=detail)


def _untraced(run: Run, pending: dict[float, Figure], answer: bool) -> dict[Figure, int]:
    """Follows the run in order, since reading a typed figure back is no source for it."""
    typed: dict[Figure, int] = {}
    _drop_seen(pending, [run.task, run.trajectory.system, run.opening])
    by_step = {number: list(acts) for number, acts in groupby(run.acts, lambda act: act.step.number)}
    for step in run.steps:
        acts = by_step.get(step.number, [])
        for act in acts if pending else ():
            computing = _computes(run, act)
            for figure in _figures(act.typed) if not calls.is_lookup(act.call) else ():
                # A short number in a script that reads inputs is a width or an index.
                if figure.value in pending and not (computing and len(figure.text) < 3):
                    typed[pending.pop(figure.value)] = step.number
        # Guards' notes are left out: a complaint about a figure is no source for it.
        _drop_seen(pending, [step.user_reply, *(act.call.output for act in acts)])
    if answer:
        typed |= dict.fromkeys(pending.values(), run.last_step)
    left = {figure.value: figure for figure in typed}
    _drop_seen(left, run.input_texts())
    return {figure: typed[figure] for figure in left.values()}


def _computes(run: Run, act: Act) -> bool:
    code = calls.script(act.call) or calls.path_of(act.call).endswith(".py")
    return bool(code) and any(is_named_in(name, act.typed) for name in run.input_names[:200])


def _figures(text: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(text.replace("\\n", "\n").replace("\\t", "\t")):
        currency, digits, unit = match[1], match[2].replace(",", ""), (match[3] or "").strip().lower()
        if currency or unit or float(digits) not in _EVERYDAY:
            slack = 0.5 * 10 ** -len(digits.partition(".")[2])
            yield Figure(match[0], float(digits), slack, _SCALES.get(unit[:1], 1))


def _drop_seen(figures: dict[float, Figure], sources: Iterable[str]) -> None:
    for source in sources if figures else ():
        values = _values(source)
        for value, figure in list(figures.items()):
            for scale in {1, figure.scale}:
                low, high = (value - figure.slack) * scale, (value + figure.slack) * scale
                index = bisect_left(values, low * (1 - 1e-12))
                if index < len(values) and values[index] <= high * (1 + 1e-12):
                    figures.pop(value, None)
        if not figures:
            return


def _values(text: str) -> list[float]:
    """Every number that the text can be read as holding: a comma may part cells, thousands or decimals."""
    found = {number.replace(",", "") for number in set(re.findall(_NUMBER, text))}
    found |= set(re.findall(r"\d+(?:\.\d+)?", text))
    for number in set(re.findall(r"(?<!\d)\d{1,3}(?:[. \u00a0]\d{3})+(?:,\d+)?|(?<!\d)\d+,\d+", text)):
        found.add(re.sub(r"[^\d,]", "", number).replace(",", "."))
    values = set(map(float, found))
    for number, unit in re.findall(rf"(?<!\d)({_NUMBER})\s?(%|thousand|[mb]illion|[kKMB]\b)", text):
        values.add(float(number.replace(",", "")) * _SCALES[unit[0].lower()])
    return sorted(values)


def _record_is_clipped(run: Run) -> bool:
    """Different results that all stop at one length were cut for storage: the model saw more."""
    lengths = Counter(map(len, {act.call.output for act in run.acts}))
    return bool(lengths) and max(lengths) >= 200 and lengths[max(lengths)] >= 3
