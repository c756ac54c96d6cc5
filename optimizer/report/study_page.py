"""The page of a study, and the same findings as Markdown."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from markupsafe import Markup

from optimizer.report import PAGE, charts
from optimizer.report.page import write_page
from optimizer.report.scrub import Scrubber
from optimizer.studies.analysis import Analysis
from optimizer.studies.analysis_text import as_text, render_analysis
from optimizer.studies.conclusion import current_result
from optimizer.studies.folder import UNSEEN_FILE, StudyFolder
from optimizer.studies.outcome import StudyResult
from optimizer.studies.plan import Plan
from optimizer.studies.results import RESULTS_FILE, ResultRow, read_results
from optimizer.studies.statistics.intervals import Estimate

MARKDOWN = "report.md"


class Square(NamedTuple):
    """One task under one arm."""

    runs: list[tuple[ResultRow, str | None]]
    """Each repeat, with the link to its page."""

    @property
    def mean(self) -> float:
        return fmean([row.score for row, _ in self.runs if row.score is not None] or [0])


Grid = dict[str, dict[str, Square]]
"""By task, then by harness."""


class Part(NamedTuple):
    """The runs of one CSV file."""

    unseen: bool
    file: str
    analysis: Analysis
    scores: Markup | None
    gains: Markup | None
    costs: Markup | None
    grids: dict[str, Grid]


def write_study_page(folder: StudyFolder) -> Path:
    plan = folder.plan()
    result = current_result(folder, plan)
    settings = [plan.grading, *(arm.settings for arm in plan.arms)]
    scrub = Scrubber([folder.path, result.out], settings, [task.name for task in plan.tasks])
    analyses = {RESULTS_FILE: result.analysis, UNSEEN_FILE: result.unseen_analysis}
    parts = [_part(folder, file, analysis, scrub) for file, analysis in analyses.items() if analysis]
    (folder.path / MARKDOWN).write_text(scrub(_markdown(result, scrub)), encoding="utf-8")
    return write_page(
        folder.path,
        "study",
        scrub,
        plan=plan,
        result=result,
        tables=parts,
        overtaking=list(_overtaking(plan, parts, scrub)),
        markdown=MARKDOWN,
    )


def _part(folder: StudyFolder, file: str, analysis: Analysis, scrub: Scrubber) -> Part:
    unseen = file == UNSEEN_FILE
    where = " on unseen instances" if unseen else ""
    scores, gains, points = defaultdict(list), defaultdict(list), defaultdict(list)
    for number, cell in enumerate(analysis.cells, start=1):
        if cell.score:
            scores[scrub(cell.model)].append((scrub(cell.harness), cell.score))
        if cell.score and cell.tokens:
            points[scrub(cell.model)].append((number, cell.tokens, cell.score.mean))
    for pair in analysis.comparisons:
        gains[scrub(pair.model)].append((scrub(pair.harness), pair.gain))
    front = [(point.cost, point.score) for point in analysis.pareto_tokens]
    return Part(
        unseen,
        file,
        analysis,
        charts.intervals(scores, f"Score{where}") if scores else None,
        charts.intervals(gains, f"Points gained{where}", gains=True) if gains else None,
        charts.score_against_tokens(points, front) if points and not unseen else None,
        _grids(folder.path, read_results(folder.path / file)),
    )


def _grids(root: Path, rows: list[ResultRow]) -> dict[str, Grid]:
    grids: dict[str, Grid] = {}
    for row in rows:
        page = f"{row.folder}/{PAGE}"
        square = grids.setdefault(row.model, {}).setdefault(row.task, {}).setdefault(row.harness, Square([]))
        square.runs.append((row, page if row.folder and (root / page).is_file() else None))
    return grids


def _overtaking(plan: Plan, parts: list[Part], scrub: Scrubber) -> Iterator[tuple[bool, Markup]]:
    if not (plan.weak and plan.strong):
        return
    for part in parts:
        does, edited = ("frozen", "frozen harness") if part.unseen else ("optimize", "optimized")
        before, after = _score(plan, part, plan.weak, "run"), _score(plan, part, plan.weak, does)
        if before and after and (rival := _score(plan, part, plan.strong, "run")):
            models = scrub(plan.weak), scrub(plan.strong)
            yield part.unseen, charts.overtaking(*models, before, after, rival, edited)


def _score(plan: Plan, part: Part, model: str, does: str) -> Estimate | None:
    arm = plan.first_arm(model, does, part.unseen)
    cell = model, arm and arm.name
    return next((each.score for each in part.analysis.cells if (each.model, each.harness) == cell), None)


def _markdown(result: StudyResult, scrub: Scrubber) -> str:
    def listed(sentences: tuple[str, ...]) -> str:
        return "\n".join(f"- {as_text(scrub(sentence))}" for sentence in sentences)

    def tables(analysis: Analysis) -> str:
        return render_analysis(analysis).partition("\n\n")[2]  # less its title

    sections = {
        f"Study: {as_text(result.study)}": listed(result.answer),
        "Notes": listed(result.notes),
        "On the study's tasks": tables(result.analysis),
    }
    if result.unseen_analysis:
        sections["Single runs on unseen instances"] = tables(result.unseen_analysis)
    return "\n".join(f"# {title}\n\n{text}\n" for title, text in sections.items())
