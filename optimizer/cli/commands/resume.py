from functools import partial

import click

import optimizer
from optimizer.cli.common import json_option
from optimizer.cli.run_options import show


@click.command()
@click.argument("folder", metavar="DIR")
@json_option
def command(folder: str, as_json: bool) -> None:
    """Finish an interrupted run, set or study, paying for no finished call again.

    \b
    Example:
      harnessopt resume harnessopt-runs/20270101-093000-4f2a1c
    """
    show(partial(optimizer.resume, folder), as_json)
