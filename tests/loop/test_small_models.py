"""What lean does where neither editor nor judge can tell right from wrong."""

import pytest
from scenes import WEAK, WEAK_MODEL, cast
from scripted import bash, steps

TABLE = "From sales.csv, save big.csv with only the columns client and tax."


def adopts(*names):
    def plan(request):
        return {"adopt": [name for name in names if f"- {name}:" in request.prompt], "write": "nothing"}

    return plan


def in_turn(*commands):
    """An agent that runs the next command whenever it starts afresh. None stands for idle talk."""
    waiting = list(commands)

    def agent(request):
        command = waiting.pop(0) if not request.turn else None
        return bash(command) if command else "Done."

    return agent


def totals(*sums):
    return in_turn(*(each and f"cat sales.csv; expr {each} + 0 > total.txt" for each in sums))


def judged(server):
    return sum(request.schema == "Preference" for request in server.requests)


def test_reruns_end_when_two_agree_and_those_beat_the_reference(play):
    result, server = play(cast(totals(1, 2, 3, 2, 9), Plan=adopts()), **WEAK)
    assert len(result.rollouts) == 4 and result.deliverables[0].read_text() == "2\n"
    assert (result.status, judged(server)) == ("better_rerun", 0)


def test_without_agreement_reruns_are_bounded_and_the_reference_ships(play):
    result, _ = play(cast(totals(*range(1, 12)), Plan=adopts()), **WEAK)
    assert (len(result.rollouts), result.status) == (7, "kept_reference")


def test_reruns_end_after_two_faulty_ones(play):
    result, _ = play(cast(totals(1, None, None, 1), Plan=adopts()), **WEAK)
    assert (len(result.rollouts), result.status) == (3, "kept_reference")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"models": {"openai/scripted": WEAK_MODEL}, "judge": "openai/large"},
        {"models": {"openai/small": WEAK_MODEL}, "editor": "openai/small"},
    ],
)
def test_a_capable_judge_or_agent_needs_no_reruns(play, options):
    result, _ = play(cast(totals(1, 2), Plan=adopts()), **options)
    assert len(result.rollouts) == 1


def test_an_idle_guard_stays_on_trial_and_is_kept_once_it_saves_a_run(play):
    good = "cat sales.csv; expr 7 + 0 > total.txt"
    script = cast(
        in_turn(None, good, "cat nothing.csv", good), Plan=adopts("stop-on-delivery", "retry-failed-step")
    )
    result, _ = play(script, **WEAK)
    verdicts = [finding.verdict for finding in result.edits if finding.edit.name == "retry-failed-step"]
    assert verdicts == ["no_effect", "helped"]
    assert set(result.adopted) == {"stop-on-delivery", "retry-failed-step"}


def test_the_wrong_columns_are_signalled_and_rewound(play):
    wrong, right = (
        f"cat sales.csv; printf '{top}\\nAnn,5\\n' > big.csv" for top in ("client,sum", "client,tax")
    )
    script = cast(in_turn(wrong, wrong, right, right), Plan=adopts("stop-on-delivery", "starter-script"))
    result, server = play(script, task=TABLE, **WEAK)
    assert "wrong_form" in [signal.kind for signal in result.reference.signals]
    assert result.status == "improved" and result.deliverables[0].read_text().startswith("client,tax")
    assert any('result[["client", "tax"]].to_csv("big.csv"' in r.prompt for r in server.requests)


@pytest.mark.parametrize(
    ("command", "options", "taken"),
    [
        ("optimize", {}, 2),
        ("optimize", {"max_steps": 7}, 7),
        ("optimize", {"recipe": "paper"}, 6),
        ("run", {}, 6),
    ],
)
def test_only_lean_ends_a_reference_that_keeps_failing(play, command, options, taken):
    def fails(request):
        return steps(request, *(bash(f"cat missing-{number}.csv") for number in range(6)))

    result, _ = play(cast(fails, Plan=adopts(), Order=lambda _: {"order": []}), command, **WEAK, **options)
    assert result.reference.steps == taken
