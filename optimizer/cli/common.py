"""What every command shares."""

import json
import re
from typing import Any

import click

from optimizer.report.wording import CONTROL

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as JSON, and nothing else."
)


def print_json(value: Any) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False, default=_as_data)
    # JSON escapes only the first 32 control codes, and a terminal acts on more.
    click.echo(re.sub(CONTROL, lambda code: f"\\u{ord(code[0]):04x}", text))


def _as_data(value: Any) -> Any:
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)


def answer(result: object, as_json: bool, text: str) -> None:
    """Print the result for a program, or the text for a person."""
    if as_json:
        print_json(result)
    else:
        click.echo(text)


class Interrupted(click.ClickException):
    """Ctrl-C, with the command that goes on from there if there is one."""

    exit_code = 130

    def __init__(self, resume: str | None = None) -> None:
        super().__init__(f"Interrupted. To go on: {resume}" if resume else "Interrupted.")
