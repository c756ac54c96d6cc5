"""`harnessopt export`: a harness as the files of the user's own agent."""

from collections import Counter
from typing import TYPE_CHECKING

import click

import optimizer
from optimizer.cli.common import answer, json_option
from optimizer.support.text import counted

if TYPE_CHECKING:
    from optimizer.api.export import Export

_OUR_FOLDERS = (".harness/hook/", ".harness/scripts/documents/")


@click.command()
@click.argument("harness")
@click.option("--to", required=True, type=click.Choice(["claude", "codex", "opencode"]), help="The agent.")
@click.option("--into", required=True, metavar="DIR", help="The project that the agent works in.")
@click.option("--output", multiple=True, metavar="NAME", help="A file that guards should expect; repeatable.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option("--overwrite", is_flag=True, help="Replace your own skills and helpers of the same name.")
@json_option
def command(
    harness: str, to: str, into: str, output: tuple[str, ...], dry_run: bool, overwrite: bool, as_json: bool
) -> None:
    """Put a harness to work in your own agent.

    HARNESS is a harness folder or a run's output folder. Your own text and settings stay, and a later
    export replaces an earlier one.

    \b
    Examples:
      harnessopt export out --to claude --into . --dry-run
      harnessopt export out/harness --to codex --into ~/project
    """
    result = optimizer.export(harness, to=to, into=into, output=output, dry_run=dry_run, overwrite=overwrite)
    # A model wrote this text, and a control code in it could hide a line from the reader.
    text = "\n\n".join(filter(None, _paragraphs(result)))
    shown = "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
    answer(result.model_dump(), as_json, shown)


def _paragraphs(result: "Export") -> list[str]:
    code = Counter(next(filter(path.startswith, _OUR_FOLDERS), path) for path in result.executables)
    counts = (
        f"{counted(len(result.written), 'file')} written and {len(result.removed)} removed in {result.into}."
    )
    return [
        result.diff,
        _listed(
            "This code will run with your rights, outside any sandbox. Read it first:",
            [
                f"{path} ({n} files of harnessopt's)" if path in _OUR_FOLDERS else path
                for path, n in code.items()
            ],
        ),
        f"It needs: pip install {' '.join(result.libraries)}" if result.libraries else "",
        _listed("Yours differ from the harness's, and were kept. --overwrite replaces them:", result.kept),
        "\n".join(result.notes),
        ("Dry run. Otherwise: " * result.dry_run + counts)
        if result.written or result.removed
        else "No change.",
    ]


def _listed(heading: str, items: list[str]) -> str:
    return "\n  ".join([heading, *items]) if items else ""
