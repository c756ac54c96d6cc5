"""`harnessopt doctor`: whether a set-up can run."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

import optimizer
from optimizer.cli.common import json_option, print_json
from optimizer.cli.run_options import setup_options
from optimizer.report.wording import harmless
from optimizer.support.text import dollars

_COLOURS = {"ok": "green", "note": "yellow", "failed": "red"}


@click.command()
@setup_options
@click.option("--editor", help="The editor's model (default: --model).")
@click.option("--editor-api-base", metavar="URL", help="The editor's endpoint.")
@click.option("--judge", help="The model that compares deliverables (default: the editor's).")
@click.option("--judge-api-base", metavar="URL", help="The judge's endpoint.")
@click.option("--harness", metavar="DIR", help="A harness to validate.")
@click.option("--allow-network", is_flag=True, default=None, help="Also look for a search provider.")
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Check the model, sandbox and agents, and name each fix.

    A hosted model is tried on a two-step tool conversation and a schema; the embedded one is
    neither downloaded nor started. Exits with 1 only if the chosen set-up cannot run.

    \b
    Examples:
      harnessopt doctor
      harnessopt doctor --model openai/gpt-5 --agent opencode
    """
    with redirect_stdout(sys.stderr):
        checkup = optimizer.doctor(**options)
    if as_json:
        print_json(checkup)
    else:
        for check in checkup.checks:
            state = click.style(f"{check.state:8}", fg=_COLOURS[check.state])
            click.echo(f"{state}{check.name:14}{harmless(check.detail)}")
            if check.fix:
                click.echo(f"{'':22}Fix: {harmless(check.fix)}")
        bill = f" The check took {checkup.tokens.total:,} tokens, cost {dollars(checkup.usd)}."
        verdict = "This set-up cannot run." if checkup.exit_code else "Ready."
        click.echo(f"\n{verdict}{bill if checkup.tokens.total else ''}")
    sys.exit(checkup.exit_code)
