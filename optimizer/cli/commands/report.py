import click

import optimizer
from optimizer.cli.common import answer, json_option


@click.command()
@click.argument("folder", metavar="DIR")
@json_option
def command(folder: str, as_json: bool) -> None:
    """Write the page of a run, set or study again.

    The page is DIR/report.html: one file, which works offline. No model is called.

    \b
    Example:
      harnessopt report first-run
    """
    page = optimizer.report(folder)
    answer({"report": page}, as_json, str(page))
