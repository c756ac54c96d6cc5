import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import optimizer
from optimizer.cli.common import json_option, print_json
from optimizer.report.wording import harmless
from optimizer.support.text import counted, listed, one_line

if TYPE_CHECKING:
    from office_tasks import Score
    from optimizer.api.score_set import SetScore

_MARKS = {True: "pass", False: "FAIL", None: "-"}


@click.command()
@click.argument("given", metavar="[TASK] DIR", nargs=-1, required=True)
@click.option("--expected", metavar="DIR", help="Right outputs to grade against, in place of TASK.")
@click.option("--judge", metavar="MODEL", help="The model that judges rubric criteria (a litellm name).")
@click.option("--api-base", metavar="URL", help="The judge's endpoint.")
@click.option(
    "--sandbox",
    type=click.Choice(["auto", "nono", "bubblewrap", "none"]),
    help="Where hidden tests run.",
)
@json_option
def command(given: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Grade the files in DIR as an answer to TASK, from 0 to 100.

    DIR is a finished workspace, its deliverables, or the output folder of a run. If it is that of a set,
    every task is graded, and so are the held-out runs. Exits with 1 if the work could not be scored.

    \b
    Examples:
      harnessopt score starter/column-total@7 out/deliverables
      harnessopt score starter/sort-table@1-4 learned
      harnessopt score out --expected ./checked
      harnessopt score my-task out --judge openai/gpt-5 --json
      harnessopt score 'OfficeBench#1-10/0' workspace
    """
    from optimizer.api.score_set import SetScore

    if len(given) > 2:
        raise click.UsageError("Name one task or set, and then one folder.")
    result = optimizer.score(given[0] if given[1:] else None, given[-1], **options)
    if as_json:
        print_json(result)
    else:
        for line in _about_set(result) if isinstance(result, SetScore) else _about_checks(result):
            click.echo(harmless(line))
        if result.tokens.calls:
            click.echo(f"The judge used {result.tokens.total:,} tokens.")
        label = "Mean" if isinstance(result, SetScore) else "Score"
        click.echo(f"Unscored: {result.reason}" if result.score is None else f"{label}: {result.score:g}")
    if result.score is None:
        sys.exit(1)


def _about_checks(result: "Score") -> Iterator[str]:
    for check in result.checks:
        mark = f"{check.earned:.0%}" if check.earned and not check.passed else _MARKS[check.passed]
        line = f"{mark:4}  {check.name}{' (gate)' if check.gate else ''}"
        yield f"{line}: {check.detail}" if check.detail else line
    if result.share_passed != result.score:
        yield f"All or nothing; {result.share_passed:g}% passed."


def _about_set(result: "SetScore") -> Iterator[str]:
    for task in result.tasks:
        why = task.reason or next((check.detail for check in task.checks if check.passed is False), "")
        mark = "-" if task.score is None else f"{task.score:g}"
        yield f"{mark:>6}  {task.task}{f': {one_line(why, 200)}' if why else ''}"
    if result.passed_over:
        yield f"Not graded: {listed(result.passed_over)}."
    if held := result.holdout:
        count = counted(len(held.pairs), "held-out task")
        yield f"One run on {count}: {held.before:g} with the starting harness, {held.after:g} after learning."
