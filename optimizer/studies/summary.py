"""A study's result as text for a terminal."""

from tabulate import tabulate

from optimizer.studies.analysis import Analysis
from optimizer.studies.outcome import StudyResult
from optimizer.studies.statistics.intervals import Estimate


def summarize(result: StudyResult) -> str:
    parts = ["\n".join(result.answer), f"On the study's tasks, as shipped:\n{_table(result.analysis)}"]
    if result.unseen_analysis:
        parts.append(f"Single runs on unseen instances:\n{_table(result.unseen_analysis)}")
    bill = (
        f"The arms are billed {result.tokens.total:,} tokens, each as if alone; {result.spent_tokens:,} were "
        f"really used, and {result.grading_tokens:,} more for grading."
    )
    return "\n\n".join([*parts, "\n".join([*result.notes, bill])])


def _table(analysis: Analysis) -> str:
    pools = any(cell.best_in_pool for cell in analysis.cells)
    rows = [
        [
            cell.model,
            cell.harness,
            _score(cell.score),
            *([_score(cell.best_in_pool)] if pools else []),
            "n/a" if cell.tokens is None else f"{cell.tokens:,.0f}",
            "n/a" if cell.usd is None else f"{cell.usd:,.4f}",
            f"{cell.runs - cell.missing} of {cell.runs}",
        ]
        for cell in analysis.cells
    ]
    headers = ["Model", "Arm", "Score (95% interval)", *(["Best in pool"] if pools else [])]
    headers += ["Tokens a task", "Dollars a task", "Scored"]
    return str(tabulate(rows, headers, tablefmt="github", disable_numparse=True))


def _score(score: Estimate | None) -> str:
    if score is None:
        return "n/a"
    return f"{score.mean:.1f}" + ("" if score.low is None else f" ({score.low:.1f} to {score.high:.1f})")
