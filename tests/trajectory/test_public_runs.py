"""The findings on other people's real runs. The expected ones are model-labelled, by reading each run."""

import atif
import pytest

from optimizer.api.diagnose import diagnose
from optimizer.trajectory.digest import digest, step_text
from optimizer.trajectory.formats import to_atif
from optimizer.trajectory.load import load_trajectories
from optimizer.trajectory.signals import read_signals

FINDINGS = {
    "agentrx/instruction_adherence_failure.json": [],
    "agentrx/invalid_invocation.json": [
        (8, "unrecovered_error", "number of items"),
        (10, "unrecovered_error", "not found or available"),
    ],
    "atif/openhands_hello-world.trajectory.json": [(1, "output_not_reopened", "hello.txt")],
    "mini-swe-agent/local.traj.json": [],
    "nemo-gym/legal_agent_bench.jsonl#1": [],
    "nemo-gym/legal_agent_bench.jsonl#2": [
        (1, "unread_input", "never opened mpc7x-original-patent.docx, bellworth-reply-adding-gc.eml"),
        (3, "unread_input", "board-minutes-april2023.docx (200 of 245 lines)"),
    ],
    "nemo-gym/legal_agent_bench.jsonl#3": [
        (2, "unread_input", "(600 of 629 lines), seller-operational-constraints.eml (200 of 425 lines)"),
        (6, "repeated_step", "repeats step 2"),
    ],
    "nemo-gym/swe_claude_code.jsonl#1": [(7, "output_not_reopened", "separable.py was not run")],
    "nemo-gym/swe_claude_code.jsonl#2": [(2, "output_not_reopened", "separable.py was not run")],
    "nemo-gym/swe_mini_swe_agent.jsonl#1": [(3, "output_not_reopened", "_show_versions.py was not run")],
    "nemo-gym/swe_mini_swe_agent.jsonl#2": [
        (5, "repeated_step", "fails just as step 4 did: sed"),
        (6, "repeated_step", "repeats step 5"),
        (8, "output_not_reopened", "client.py was not run"),
    ],
}


@pytest.mark.parametrize("name", FINDINGS)
def test_findings(public, name):
    (run,) = diagnose(public / "trajectories" / name).runs
    assert [(signal.step, signal.kind) for signal in run.signals] == [found[:2] for found in FINDINGS[name]]
    for signal, (_, _, words) in zip(run.signals, FINDINGS[name], strict=True):
        assert words in signal.detail
        assert "tsa-cost-analysis" not in signal.detail  # read whole, and later again in part


@pytest.mark.parametrize("name", FINDINGS)
def test_each_exports_as_valid_atif(public, name):
    (run,) = load_trajectories(public / "trajectories" / name)
    exported = atif.Trajectory.model_validate(to_atif(run))
    assert sum(step.source == "agent" for step in exported.steps) == len(run.steps) > 0


def test_the_long_runs_shrink_to_a_fifth_with_signalled_steps_whole(public):
    raw = shown = 0
    for path in (public / "trajectories" / "nemo-gym").glob("*.jsonl"):
        for run in load_trajectories(path):
            signals = read_signals(run)
            text = digest(run, signals)
            faulty = [signal.step for signal in signals if signal.kind != "output_not_reopened"]
            assert all(step_text(run.steps[number - 1]) in text for number in faulty)
            raw, shown = raw + sum(len(step_text(step)) for step in run.steps), shown + len(text)
    assert shown <= raw / 5
