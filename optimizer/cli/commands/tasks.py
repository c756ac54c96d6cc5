from pathlib import Path

import click

import optimizer
from optimizer.cli.common import answer, json_option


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
    families = optimizer.list_tasks()
    width = max(len(family.name) for family in families)
    lines = [f"{family.name:{width}}  {family.half:9}  {family.summary}" for family in families]
    answer([family._asdict() for family in families], as_json, "\n".join(lines))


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
    written = optimizer.write_task(name, folder)
    answer({"tasks": written}, as_json, "\n".join(f"Wrote {path}" for path in written))
