"""`harnessopt diagnose`: what went wrong in a recorded run."""

import json
from typing import TYPE_CHECKING

import click

import optimizer
from optimizer.cli.common import json_option
from optimizer.report.wording import harmless
from optimizer.support.text import one_line

if TYPE_CHECKING:
    from optimizer.api.diagnose import RunDiagnosis


@click.command()
@click.argument("trajectory")
@click.argument("other", required=False)
@click.option("--atif", is_flag=True, help="Print the run itself, as ATIF.")
@json_option
def command(trajectory: str, other: str | None, atif: bool, as_json: bool) -> None:
    """Print the signals of a recorded run, or the contrast of two.

    Reads rollout folders, ATIF, chat, Responses and Anthropic message lists, NeMo Gym lines, and the logs
    of Claude Code, Codex and OpenCode. PATH#N picks one run of several. No model is called.

    \b
    Examples:
      harnessopt diagnose session.jsonl
      harnessopt diagnose 'runs.jsonl#1' 'runs.jsonl#2' --json
      harnessopt diagnose out/rollouts/reference --atif > run.json
    """
    if atif:
        from optimizer.trajectory.formats import to_atif
        from optimizer.trajectory.load import load_trajectory

        if other:
            raise click.UsageError("--atif takes one run.")
        click.echo(json.dumps(to_atif(load_trajectory(trajectory)), indent=2))
        return
    from optimizer.trajectory.digest import describe

    diagnosis = optimizer.diagnose(trajectory, other)
    if as_json:
        click.echo(json.dumps(diagnosis.model_dump(), indent=2))  # all ASCII, so no control code is left raw
        return
    parts = [_summary(run) for run in diagnosis.runs]
    if diagnosis.contrast:
        parts.append(describe(diagnosis.contrast))
    click.echo(harmless("\n\n".join(parts)))


def _summary(run: "RunDiagnosis") -> str:
    lines = [
        run.source,
        f"  Task:   {one_line(run.task) or '(not in the record)'}",
        f"  Agent:  {run.agent}, model {run.model}",
        f"  Steps:  {run.steps}, {run.stop.replace('_', ' ')}",
    ]
    if errors := run.recovery.errors:
        lag = run.recovery.control_lag
        mended = f", after {lag:.1f} steps on average" if lag else ""
        lines.append(f"  Errors: {errors}, of which {errors - run.recovery.unrecovered} recovered{mended}")
    lines += [f"  step {signal.step}, {signal.kind}: {signal.detail}" for signal in run.signals]
    return "\n".join(lines if run.signals else [*lines, "  No signals."])
