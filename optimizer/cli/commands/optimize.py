from functools import partial
from typing import Any

import click

import optimizer
from optimizer.cli.run_options import given, run_options, show, warn_of_unseen_files


@click.command()
@run_options
@click.option("--holdout", type=int, metavar="N", help="Instances kept from the editor (default: a quarter).")
@click.option("--editor", help="The editor's model (default: --model), or `manual` to edit by hand.")
@click.option("--editor-api-base", metavar="URL", help="The editor's endpoint.")
@click.option(
    "--editor-mode",
    type=click.Choice(["auto", "agentic", "structured"]),
    help="Default: by what the model can do.",
)
@click.option("--editor-agent", help="The agent that an agentic editor runs in.")
@click.option("--judge", help="The model that compares deliverables (default: the editor's).")
@click.option("--judge-api-base", metavar="URL", help="The judge's endpoint.")
@click.option("--recipe", metavar="NAME", help="lean (the default) or paper.")
@click.option("--width", type=int, help="Lines of search, side by side.")
@click.option("--rounds", type=int, help="Rounds of edits, each starting from the last.")
@click.option("--reference", metavar="FILE", help="A recorded failure, as evidence for the editor.")
@click.option("--feedback", metavar="FILE", help="Reviewers' remarks in prose, for the editor and the judge.")
@click.option("--library/--no-library", default=None, help="Recall and archive cases (the default).")
def command(tasks: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Run a task, edit the harness, and keep the edits that prove themselves.

    TASK is a task folder or set, a built-in name, or a quoted instruction with --input. Several tasks,
    or an instruction with --each, end with one harness, which is tested on instances that no editor saw.

    \b
    Examples:
      harnessopt optimize starter/sort-table
      harnessopt optimize starter/sort-table@1-5 --out learned
      harnessopt optimize "Write totals.csv from the orders" --each ./months --expected ./checked
      harnessopt optimize "Write memo.docx on the budget" --input ./files --model anthropic/claude-sonnet-4-5
    """
    warn_of_unseen_files(tasks, options["input"] or options["each"])
    show(partial(optimizer.optimize, *tasks, **given(options)), as_json)
