import click

import optimizer
from optimizer.cli.common import answer, json_option


@click.command()
@click.argument("a", type=click.Path())
@click.argument("b", type=click.Path())
@click.option(
    "--limit",
    default=20_000,
    show_default=True,
    help="Characters for one file, past which changes are counted.",
)
@json_option
def command(a: str, b: str, limit: int, as_json: bool) -> None:
    """Show what changed between two files or folders.

    Names changed cells, paragraphs and slides, and the charts, images and other parts that were lost.

    \b
    Examples:
      harnessopt diff budget.xlsx first-run/deliverables/budget.xlsx
      harnessopt diff ./january ./february --json
    """
    result = optimizer.diff(a, b, limit=limit)
    answer(result, as_json, str(result))
