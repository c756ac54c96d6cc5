from functools import partial
from typing import Any

import click

import optimizer
from optimizer.cli.common import answer, json_option
from optimizer.cli.run_options import given, out_option, rollout_options, sandbox_option, show


@click.command()
@click.argument("design", metavar="STUDY")
@click.option("--tasks", multiple=True, help="A task, folder or set; may be repeated.  [default: starter]")
@click.option("--seed", "seeds", type=int, multiple=True, help="Repeat it for repeated runs.  [default: 0]")
@click.option("--model", multiple=True, help="A model to study; may be repeated.  [default: local]")
@click.option("--weak", metavar="MODEL", help="For weak-vs-strong.")
@click.option("--strong", metavar="MODEL", help="For weak-vs-strong.")
@click.option("--editor", metavar="MODEL", help="The editor; in self-edit, the stronger one.")
@click.option("--judge", metavar="MODEL", help="The selector's judge.  [default: the editor]")
@click.option("--grader", metavar="MODEL", help="The model that grades rubrics, for every arm.")
@click.option("--api-base", metavar="URL", help="The endpoint of the first hosted model and its provider's.")
@click.option("--editor-api-base", metavar="URL", help="The editor's endpoint.")
@click.option("--context-window", type=int, metavar="TOKENS", help="For models that litellm does not know.")
@click.option("--tools/--no-tools", default=None, help="Whether the models have native tool calls.")
@click.option("--agent", "agents", multiple=True, help="An agent to study; may be repeated.")
@rollout_options
@click.option("--library", metavar="PATH", help="A case library, used frozen.  [default: an empty one]")
@click.option("--recipe", metavar="NAME", help="lean (the default) or paper.")
@click.option("--rounds", type=int, help="Rounds of edits.")
@click.option("--width", type=int, help="Lines of search.")
@click.option("--budget-tokens", type=int, help="For each run, not for the study.")
@sandbox_option
@click.option("--with", "add", multiple=True, metavar="METHOD", help="Add an arm, such as memory-only.")
@click.option("--move-to", metavar="MODEL", help="Also run each finished harness on this model.")
@click.option(
    "--skip",
    multiple=True,
    metavar="NAME",
    help="Leave out noise-floor, best-of-n, all-stock, unseen, or any other arm.",
)
@click.option(
    "--reuse",
    multiple=True,
    metavar="DIR",
    help="Take an earlier study's identical runs; --dry-run also learns its costs. May be repeated.",
)
@click.option("--concurrency", type=int, help="Tasks at once.  [default: 4; 1 with an embedded model]")
@click.option("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@click.option("--dry-run", is_flag=True, help="Show the plan and an estimate, and call no model.")
@out_option
@json_option
def command(design: str, as_json: bool, **options: Any) -> None:
    """Run an experiment with controls, and answer it with intervals.

    STUDY is self-edit, weak-vs-strong, ablation, sensitivity, or a YAML file. The same command with
    the same --out resumes it.

    \b
    Examples:
      harnessopt study self-edit --model local --editor anthropic/claude-sonnet-4-5
      harnessopt study weak-vs-strong --weak openai/gpt-5-mini --strong openai/gpt-5 --tasks office
      harnessopt study ablation --tasks starter@1-3 --skip stream --dry-run
      harnessopt study grid.yaml --out grid
    """
    call = partial(optimizer.study, design, **given(options))
    if options["dry_run"]:
        forecast = call()
        answer(forecast, as_json, forecast.summary)
    else:
        show(call, as_json)
