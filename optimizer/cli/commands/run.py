from functools import partial
from typing import Any

import click

import optimizer
from optimizer.cli.run_options import given, run_options, show, warn_of_unseen_files


@click.command()
@run_options
@click.option(
    "--library", is_flag=True, default=None, help="Add the components that helped on similar tasks."
)
def command(tasks: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Run a task once, under a given harness.

    TASK is a task folder or set, a built-in name, or a quoted instruction with --input or --each.
    Over several tasks, it exits with 1 if any of them delivered nothing.

    \b
    Examples:
      harnessopt run starter/sort-table
      harnessopt run ./tasks --harness ./learned/harness --model openai/gpt-5 --concurrency 8
      harnessopt run "Save the sum of the invoices as total.txt" --input ./march --harness ./first-run/harness
    """
    warn_of_unseen_files(tasks, options["input"] or options["each"])
    show(partial(optimizer.run, *tasks, **given(options)), as_json)
