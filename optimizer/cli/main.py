"""The `harnessopt` command. Each command is the `command` of the module named for it."""

import atexit
import gc
import importlib
import pkgutil
import sys
from typing import NoReturn

import click

from optimizer.cli import commands
from optimizer.cli.common import Interrupted, print_json
from optimizer.errors import HarnessoptError
from optimizer.report.wording import harmless
from optimizer.support.collector import fewer_collections


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="harnessopt")
def cli() -> None:
    """Optimize an agent's harness for a task that has no answer key.

    \b
    Examples:
      harnessopt doctor
      harnessopt optimize starter/sort-table --out first-run
      harnessopt optimize "Write memo.docx on the budget" --input ./files --model openai/gpt-5
      harnessopt run starter/sort-table@2 --harness first-run/harness

    `harnessopt COMMAND --help` has each command's options and examples.
    """


for module in pkgutil.iter_modules(commands.__path__):
    cli.add_command(importlib.import_module(f"{commands.__name__}.{module.name}").command, module.name)


@fewer_collections()
def main() -> None:
    atexit.register(gc.freeze)  # Python would search for cycles once more on its way out.
    try:
        sys.exit(cli.main(prog_name="harnessopt", standalone_mode=False))
    except (click.Abort, Interrupted) as stop:
        interrupted = stop if isinstance(stop, Interrupted) else Interrupted()
        click.echo(harmless(interrupted.message), err=True)
        _end("interrupted", interrupted.message, interrupted.exit_code)
    except click.ClickException as error:
        error.show()
        _end("failed", error.format_message(), error.exit_code)
    except (HarnessoptError, OSError) as error:
        click.echo(f"Error: {harmless(str(error))}", err=True)
        _end("failed", str(error), getattr(error, "exit_code", 1))
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        _end("failed", repr(error), 1)


def _end(status: str, message: str, exit_code: int) -> NoReturn:
    # Read off the command line, because the error may be that it could not be parsed.
    if "--json" in sys.argv[1:]:
        print_json({"status": status, "error": message})
    sys.exit(exit_code)
