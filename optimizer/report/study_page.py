"""The page of a study, and the files that go with it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from optimizer.report import PAGE, charts
from optimizer.report.drawing import Chart
from optimizer.report.page import write_page
from optimizer.report.scrub import Scrubber
from optimizer.report.study_files import write_markdown, write_tables
from optimizer.studies.analysis import Analysis
from optimizer.studies.conclusion import current_result
from optimizer.studies.figures import span
from optimizer.studies.folder import UNSEEN_FILE, StudyFolder
from optimizer.studies.names import Names
from optimizer.studies.plan import Plan
from optimizer.studies.results import RESULTS_FILE, ResultRow, read_results
from optimizer.studies.statistics.intervals import Estimate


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
    scores: Chart | None
    gains: Chart | None
    costs: Chart | None
    grids: dict[str, Grid]


def write_study_page(folder: StudyFolder) -> Path:
    with folder.publishing():
        plan = folder.plan()
        result, names = current_result(folder, plan), Names(plan)
        assert result.opening
        settings = [plan.grading, *(arm.settings for arm in plan.arms)]
        scrub = Scrubber([folder.path, result.out], settings, [task.name for task in plan.tasks])

        def label(name: str) -> str:
            return scrub(names.spoken(name))

        analyses = {RESULTS_FILE: result.analysis, UNSEEN_FILE: result.unseen_analysis}
        parts = [_part(folder, file, analysis, label) for file, analysis in analyses.items() if analysis]
        overtaking = dict(_overtaking(names.published, parts, label))
        for chart in (*overtaking.values(), *(c for p in parts for c in (p.scores, p.gains, p.costs) if c)):
            chart.save(folder.path)
        write_markdown(folder.path, result, result.opening, scrub)
        write_tables(folder.path, result, result.opening, scrub)
        values = {"plan": plan, "result": result, "tables": parts, "overtaking": overtaking}
        return write_page(folder.path, "study", scrub, **values, spoken=names.spoken, span=span)


def _part(folder: StudyFolder, file: str, analysis: Analysis, label: Callable[[str], str]) -> Part:
    unseen = file == UNSEEN_FILE
    where = " on unseen instances" if unseen else ""
    # A log scale has no place for a model that is free.
    money = all(cell.usd for cell in analysis.cells if cell.score)
    scores, gains, points = defaultdict(list), defaultdict(list), defaultdict(list)
    numbers = defaultdict(list)
    for number, cell in enumerate(analysis.cells, start=1):
        numbers[label(cell.harness)].append(number)
        if cell.score:
            scores[label(cell.model)].append((label(cell.harness), cell.score))
        if cell.score and (cost := cell.usd if money else cell.tokens):
            points[label(cell.model)].append((number, cost, cell.score.mean))
    for pair in analysis.comparisons:
        gains[label(pair.model)].append((label(pair.harness), pair.gain))
    front = [
        (point.cost, point.score) for point in (analysis.pareto_usd if money else analysis.pareto_tokens)
    ]
    return Part(
        unseen,
        file,
        analysis,
        charts.intervals(scores, f"Score{where}") if scores else None,
        charts.intervals(gains, f"Points gained{where}", gains=True) if gains else None,
        charts.score_against_cost(points, numbers, front, money=money) if points and not unseen else None,
        _grids(folder.path, read_results(folder.path / file)),
    )


def _grids(root: Path, rows: list[ResultRow]) -> dict[str, Grid]:
    grids: dict[str, Grid] = {}
    for row in rows:
        page = f"{row.folder}/{PAGE}"
        square = grids.setdefault(row.model, {}).setdefault(row.task, {}).setdefault(row.harness, Square([]))
        square.runs.append((row, page if row.folder and (root / page).is_file() else None))
    return grids


def _overtaking(plan: Plan, parts: list[Part], label: Callable[[str], str]) -> Iterator[tuple[bool, Chart]]:
    if not (plan.weak and plan.strong):
        return
    for part in parts:
        does = "frozen" if part.unseen else "optimize"
        before, after = _score(plan, part, plan.weak, "run"), _score(plan, part, plan.weak, does)
        if before and after and (rival := _score(plan, part, plan.strong, "run")):
            models = label(plan.weak), label(plan.strong)
            yield part.unseen, charts.overtaking(*models, before, after, rival, unseen=part.unseen)


def _score(plan: Plan, part: Part, model: str, does: str) -> Estimate | None:
    arm = plan.first_arm(model, does, part.unseen)
    cell = model, arm and arm.name
    return next((each.score for each in part.analysis.cells if (each.model, each.harness) == cell), None)
