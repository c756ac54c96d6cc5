import sys
from pathlib import Path

import click

import optimizer
from optimizer.cli.common import json_option, print_json

_MARKS = {True: "pass", False: "FAIL", None: "-"}


@click.command()
@click.argument("task")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--judge", metavar="MODEL", help="The model that judges rubric criteria (a litellm name).")
@click.option("--api-base", metavar="URL", help="The judge's endpoint.")
@click.option(
    "--sandbox",
    type=click.Choice(["auto", "nono", "bubblewrap", "none"]),
    help="Where hidden tests run.",
)
@json_option
def command(
    task: str, folder: Path, judge: str | None, api_base: str | None, sandbox: str | None, as_json: bool
) -> None:
    """Grade the files in DIR as an answer to TASK, from 0 to 100.

    DIR is a finished workspace, its deliverables, or the output folder of a run.
    Exits with 1 if the work could not be scored.

    \b
    Examples:
      harnessopt score starter/column-total@7 out/deliverables
      harnessopt score my-task out --judge openai/gpt-5 --json
      harnessopt score 'OfficeBench#1-10/0' workspace
    """
    result = optimizer.score(task, folder, judge=judge, api_base=api_base, sandbox=sandbox)
    if as_json:
        print_json(result)
    else:
        for check in result.checks:
            mark = f"{check.earned:.0%}" if check.earned and not check.passed else _MARKS[check.passed]
            line = f"{mark:4}  {check.name}{' (gate)' if check.gate else ''}"
            click.echo(f"{line}: {check.detail}" if check.detail else line)
        if result.tokens.calls:
            click.echo(f"The judge used {result.tokens.total:,} tokens.")
        if result.share_passed != result.score:
            click.echo(f"All or nothing; {result.share_passed:g}% passed.")
        click.echo(f"Unscored: {result.reason}" if result.score is None else f"Score: {result.score:g}")
    if result.score is None:
        sys.exit(1)
