from typing import Literal

import click

import optimizer
from optimizer.cli.common import answer, json_option


@click.command()
@click.argument("file", type=click.Path())
@click.option(
    "--revisions",
    type=click.Choice(["accepted", "rejected", "marked"]),
    default="marked",
    show_default=True,
    help="Tracked changes: all accepted, all rejected, or marked as {+inserted+} and [-deleted-].",
)
@json_option
def command(file: str, revisions: Literal["accepted", "rejected", "marked"], as_json: bool) -> None:
    """Print an office file as the text that the editor and judge see.

    Reads Word, Excel, PowerPoint, PDF, email and calendar files, and any text.

    \b
    Examples:
      harnessopt read budget.xlsx
      harnessopt read contract.docx --revisions accepted
    """
    text = optimizer.read(file, revisions=revisions)
    answer({"file": file, "revisions": revisions, "text": text}, as_json, text)
