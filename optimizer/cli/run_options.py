"""The options that several commands share, and how a command that runs tasks ends."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from optimizer.cli.common import Interrupted, json_option, print_json
from optimizer.report.wording import harmless

Decorator = Callable[[Any], Any]


def _together(*options: Decorator) -> Decorator:
    def add(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _default_out() -> str:
    from optimizer.rollouts.folder import default_out

    return str(default_out())


# The default is chosen here so that, after Ctrl-C, `show` can name the folder to resume.
out_option = click.option(
    "--out",
    metavar="DIR",
    default=_default_out,
    help="A new or empty folder for the result (default: one under harnessopt-runs/).",
)

sandbox_option = click.option(
    "--sandbox", metavar="NAME", help="auto (the default), nono, bubblewrap or none."
)
setup_options = _together(
    click.option("--model", help="A litellm name, `local` (the default) or local:REPO_OR_FILE."),
    click.option("--api-base", metavar="URL", help="The model's endpoint."),
    click.option(
        "--context-window", type=int, metavar="TOKENS", help="For a model that litellm does not know."
    ),
    click.option("--tools/--no-tools", default=None, help="Whether the model has native tool calls."),
    click.option(
        "--agent",
        help='builtin (the default), opencode, codex, claude, python:FILE:FUNCTION or command:"...".',
    ),
    sandbox_option,
)
rollout_options = _together(
    click.option("--harness", metavar="DIR", help="The harness to start from."),
    click.option("--max-steps", type=int, help="Steps a rollout may take."),
    click.option("--max-seconds", type=float, help="Time a rollout may take."),
)
run_options = _together(
    click.argument("tasks", metavar="TASK...", nargs=-1, required=True),
    click.option(
        "--input", multiple=True, metavar="PATH", help="A folder or file that the instruction is about."
    ),
    click.option("--each", metavar="DIR", help="Each subfolder or file of DIR is one instance's input."),
    click.option("--expected", metavar="DIR", help="Right outputs, in a subfolder for each instance."),
    click.option("--output", multiple=True, metavar="NAME", help="A file that the task must make."),
    click.option(
        "--check", multiple=True, metavar="COMMAND", help="Must exit with 0 in the finished workspace."
    ),
    click.option("--use-grading", is_flag=True, default=None, help="Let the run use the task's own grading."),
    setup_options,
    rollout_options,
    click.option("--seed", type=int, help="Every rollout's seed derives from it."),
    click.option("--budget-tokens", type=int, help="Stop with the best result so far."),
    click.option("--budget-usd", type=float, help="The same, in dollars."),
    click.option("--concurrency", type=int, help="Rollouts at once (for a set: 4; 1 on the embedded model)."),
    click.option("--mount", multiple=True, metavar="PATH", help="Show a toolchain to the agent, read-only."),
    click.option(
        "--venv", metavar="DIR", help="The project's Python environment, or `none` (default: the input's)."
    ),
    click.option("--allow-network", is_flag=True, default=None, help="Enable the search and fetch tools."),
    click.option(
        "--allow-side-effects",
        type=int,
        metavar="TIMES",
        help="Open the network to the agent's shell, and run the task at most this many times.",
    ),
    out_option,
    json_option,
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user really typed."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def warn_of_unseen_files(tasks: tuple[str, ...], inputs: object) -> None:
    """Coding agents work in the current folder, so people expect that here too."""
    if inputs or len(tasks) > 1 or " " not in tasks[0] or os.path.exists(tasks[0]):  # noqa: PTH110
        return
    if named := next(filter(os.path.exists, re.findall(r"[\w./-]*\w[./][\w./-]*\w", tasks[0])), None):
        click.echo(f"Warning: the agent cannot see {named}. Give it with --input.", err=True)


def show(call: Callable[..., Any], as_json: bool) -> None:
    """Make the API call with progress on standard error, print its result, and exit with its code."""
    from optimizer.cli.progress import watching
    from optimizer.cli.terminal import command, print_result
    from optimizer.rollouts.folder import MARKER
    from optimizer.runs.result import RunFailedError

    try:
        # Libraries print too, and standard output is for the result.
        with redirect_stdout(sys.stderr), watching() as progress:
            result = call(progress=progress)
    except RunFailedError as error:
        click.echo(f"Error: {harmless(str(error))}", err=True)
        result = error.result
    except KeyboardInterrupt:
        options = click.get_current_context().params
        folder = Path(options.get("out") or options["folder"]).expanduser()
        begun = (folder / MARKER).exists() and any(folder.glob("*.json"))
        raise Interrupted(command("resume", folder) if begun else None) from None
    if as_json:
        print_json(result)
    else:
        print_result(result)
    sys.exit(result.exit_code)
