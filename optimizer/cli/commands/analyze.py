from pathlib import Path

import click

import optimizer
from optimizer.cli.common import answer, json_option


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--baseline",
    metavar="HARNESS",
    help="Measure gains from this harness.  [default: default, baseline, base or reference; else the first]",
)
@click.option(
    "--pass-mark",
    type=float,
    help="The least score that counts as right for fragility.  [default: full marks]",
)
@json_option
def command(path: Path, baseline: str | None, pass_mark: float | None, as_json: bool) -> None:
    """Compute intervals, variance and fragility from results.

    PATH is a study's folder, a CSV with the columns model, harness, task, score and optionally run, or a
    folder of lm-evaluation-harness sample logs with one folder for each configuration.

    \b
    Examples:
      harnessopt analyze results.csv
      harnessopt analyze my-study --baseline default --json
      harnessopt analyze lm-eval-logs
    """
    from optimizer.studies.analysis_text import render_analysis

    analysis = optimizer.analyze(path, baseline=baseline, pass_mark=pass_mark)
    answer(analysis, as_json, render_analysis(analysis))
