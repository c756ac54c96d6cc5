"""A study's findings as files to quote from: report.md, and its tables as CSV and LaTeX."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tabulate import tabulate

from optimizer.report.scrub import Scrubber
from optimizer.studies.analysis import Analysis
from optimizer.studies.analysis_text import as_text, render_analysis
from optimizer.studies.figures import span
from optimizer.studies.outcome import Opening, StudyResult
from optimizer.studies.results import inert
from optimizer.studies.statistics.cells import Cell
from optimizer.studies.summary import HEADERS, cells, differences, rest
from optimizer.support.text import dollars

_DIFFERENCES = (
    *("model", "arm", "against_model", "against_arm", "unseen", "tasks", "difference", "low", "high"),
    *("score", "against_score", "usd", "against_usd", "tokens", "against_tokens"),
)
_SCORES = ("model", "arm", "unseen", "runs", "missing", "score", "low", "high", "usd", "tokens")


def write_markdown(folder: Path, result: StudyResult, opening: Opening, scrub: Scrubber) -> None:
    def text(value: str) -> str:
        return as_text(scrub(value))

    def listed(sentences: Sequence[str]) -> str:
        return "\n".join(f"- {text(sentence)}" for sentence in sentences)

    def tables(analysis: Analysis | None) -> str:
        # Its title is left out, and its headings go one level down.
        return render_analysis(analysis).partition("\n\n")[2].replace("\n## ", "\n### ") if analysis else ""

    headline, *answer = map(text, opening.paragraphs)
    sections = {
        "Other findings": listed(result.findings),
        "Notes": listed(result.notes),
        "On the study's tasks": tables(result.analysis),
        "Single runs on unseen instances": tables(result.unseen_analysis),
    }
    parts = [f"# {headline}", *answer, differences(opening, "github", text), rest(opening)]
    parts += [f"## {title}\n\n{body}" for title, body in sections.items() if body]
    (folder / "report.md").write_text(scrub("\n\n".join(filter(None, parts))) + "\n", encoding="utf-8")


def write_tables(folder: Path, result: StudyResult, opening: Opening, scrub: Scrubber) -> None:
    """The CSV files hold numbers to compute with, and the LaTeX ones what the page shows."""
    (place := folder / "tables").mkdir(exist_ok=True)
    _csv(place / "differences.csv", _DIFFERENCES, _differences(result), scrub)
    _csv(place / "scores.csv", _SCORES, _scores(result), scrub)
    _latex(place / "differences.tex", HEADERS, map(cells, opening.lines), scrub)
    headers = ("Model", "Arm", "Score (95% interval)", "Cost a task", "Tokens a task")
    _latex(place / "scores.tex", headers, (_shown(cell, unseen) for cell, unseen in _cells(result)), scrub)


def _differences(result: StudyResult) -> Iterator[Sequence[object]]:
    for claim in result.claims:
        if found := claim.difference:
            arm, other, gain = claim.arm, claim.against, found.gain
            means = [
                mean for both in (found.scores, found.usd, found.tokens) for mean in both or (None, None)
            ]
            names = arm.model, arm.harness, other.model, other.harness, arm.unseen
            yield *names, gain.tasks, gain.mean, gain.low, gain.high, *means


def _scores(result: StudyResult) -> Iterator[Sequence[object]]:
    for cell, unseen in _cells(result):
        score = (cell.score.mean, cell.score.low, cell.score.high) if cell.score else (None,) * 3
        yield cell.model, cell.harness, unseen, cell.runs, cell.missing, *score, cell.usd, cell.tokens


def _cells(result: StudyResult) -> list[tuple[Cell, bool]]:
    unseen = result.unseen_analysis.cells if result.unseen_analysis else []
    return [*((cell, False) for cell in result.analysis.cells), *((cell, True) for cell in unseen)]


def _shown(cell: Cell, unseen: bool) -> Sequence[str]:
    ends = cell.score and span(cell.score, ".1f")
    score = f"{cell.score.mean:.1f}{f' ({ends})' if ends else ''}" if cell.score else "n/a"
    tokens = "n/a" if cell.tokens is None else f"{cell.tokens:,.0f}"
    return cell.model, cell.harness + ", unseen" * unseen, score, dollars(cell.usd), tokens


def _csv(path: Path, headers: Sequence[str], rows: Iterable[Sequence[object]], scrub: Scrubber) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(headers)
        writer.writerows([inert(scrub(v)) if isinstance(v, str) else v for v in row] for row in rows)


def _latex(path: Path, headers: Sequence[str], rows: Iterable[Sequence[str]], scrub: Scrubber) -> None:
    scrubbed = [[scrub(value) for value in row] for row in rows]
    # With no rows, tabulate cannot take disable_numparse as True.
    table = tabulate(scrubbed, headers, tablefmt="latex_booktabs", disable_numparse=bool(scrubbed))
    path.write_text(f"% Needs \\usepackage{{booktabs}}\n{table}\n", encoding="utf-8")
