from pathlib import Path

import click

from optimizer.cli.common import json_option, print_json


@click.group()
def command() -> None:
    """List the built-in tasks, or write one out as a folder.

    \b
    Examples:
      harnessopt tasks list
      harnessopt tasks write starter/column-total@7 my-task
    """


@command.command("list")
@json_option
def list_command(as_json: bool) -> None:
    """List the built-in families. NAME@SEED is one task of a family.

    \b
    Example:
      harnessopt tasks list --json
    """
    from optimizer.api.tasks import list_tasks

    families = list_tasks()
    if as_json:
        print_json([family._asdict() for family in families])
        return
    width = max(len(family.name) for family in families)
    for family in families:
        click.echo(f"{family.name:{width}}  {family.half:9}  {family.summary}")


@command.command("write")
@click.argument("name")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@json_option
def write_command(name: str, folder: Path, as_json: bool) -> None:
    """Write a built-in task, or every task of a set, to DIR. Nothing is overwritten.

    \b
    Examples:
      harnessopt tasks write starter/column-total@7 my-task
      harnessopt tasks write starter my-tasks
    """
    from optimizer.api.tasks import write_task

    written = write_task(name, folder)
    if as_json:
        print_json({"tasks": written})
    else:
        click.echo("\n".join(f"Wrote {path}" for path in written))
