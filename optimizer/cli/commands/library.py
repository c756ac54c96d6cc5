"""`harnessopt library`: look at, share and erase cases."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

import optimizer
from optimizer.cli.common import answer, json_option, print_json

if TYPE_CHECKING:
    from case_library import Case

limit_option = click.option(
    "--limit", type=click.IntRange(1, 10**9), default=50, show_default=True, help="The most cases to print."
)


@click.group()
def command() -> None:
    """Look at, share and erase the cases that earlier runs left.

    The library lies in your data folder, or in $HARNESSOPT_HOME.

    \b
    Examples:
      harnessopt library search reconcile invoices
      harnessopt library export cases.json
    """


@command.command("list")
@limit_option
@json_option
def list_(limit: int, as_json: bool) -> None:
    """List the cases, the latest first.

    Example: harnessopt library list --limit 10
    """
    cases = optimizer.list_cases(limit)
    _print_cases(cases, as_json, "The library is empty. `harnessopt optimize` adds to it.")


@command.command()
@click.argument("words", nargs=-1, required=True)
@limit_option
@json_option
def search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find cases by the words of their task, signals, lesson and components.

    Example: harnessopt library search reconcile invoices
    """
    _print_cases(optimizer.search_cases(" ".join(words), limit), as_json, "No case matches.")


@command.command()
@click.argument("case_id", metavar="ID")
@json_option
def show(case_id: str, as_json: bool) -> None:
    """Print a case, with each edit's verdict, track record and files.

    Example: harnessopt library show 20270101-093000-4f2a1c
    """
    case, records = optimizer.show_case(case_id)
    if as_json:
        print_json({**case.model_dump(mode="json"), "track_records": records})
        return
    click.echo(f"{_heading(case)}\nAgent {case.agent}, model {case.model}, {case.tokens:,} tokens")
    click.echo(case.summary)
    click.echo(f"Adopted: {', '.join(component.name for component in case.adopted) or 'nothing'}")
    # A component that was tried in several rounds is printed once.
    pairs = zip(case.edits, records, strict=True)
    for trial, record in {pair[0].component.model_dump_json(): pair for pair in pairs}.values():
        counts = f"tried {record.tried}, helped {record.helped}, hurt {record.hurt}"
        click.echo(f"\n{trial.component.name} (in the whole library: {counts})")
        for path, text in trial.component.files.items():
            click.echo(f"  {path}\n{textwrap.indent(text.rstrip(), '    ')}")


@command.command()
@click.argument("case_id", metavar="ID")
@json_option
def forget(case_id: str, as_json: bool) -> None:
    """Erase a case for good, with its verdicts and the components that only it held.

    Example: harnessopt library forget 20270101-093000-4f2a1c
    """
    optimizer.forget_case(case_id)
    answer({"forgotten": case_id}, as_json, f"Forgot {case_id}.")


@command.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("case_ids", metavar="[ID]...", nargs=-1)
@json_option
def export(file: Path, case_ids: tuple[str, ...], as_json: bool) -> None:
    """Write all cases, or the named ones, to a JSON file.

    Example: harnessopt library export cases.json
    """
    count = optimizer.export_cases(file, case_ids)
    answer({"exported": count, "file": file}, as_json, f"Cases written to {file}: {count}")


@command.command("import")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@json_option
def import_(file: Path, as_json: bool) -> None:
    """Add the cases of an export. Their components must help in a probe here before a warm start uses them.

    Example: harnessopt library import cases.json
    """
    count = optimizer.import_cases(file)
    answer({"imported": count}, as_json, f"New cases imported: {count}")


def _heading(case: "Case") -> str:
    origin = "  (imported)" if case.imported else ""
    return f"{case.id}  {case.created.astimezone():%Y-%m-%d}  {case.status}{origin}"


def _print_cases(cases: "list[Case]", as_json: bool, if_none: str) -> None:
    lines = [f"{_heading(case)}  {' '.join(case.description.split())[:80]}" for case in cases]
    answer(cases, as_json, "\n".join(lines) or if_none)
