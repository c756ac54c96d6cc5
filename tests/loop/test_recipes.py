"""Each saving of the lean recipe, against the paper's; and the two recursions."""

import itertools

import pytest
from scenes import CAPABLE, TOTAL, cast, edit, is_editor, narrates, prefers, works, writes
from scripted import bash, steps

from harness_components.load import load
from optimizer.recipes import Recipe

ACT = edit("act", {"tools.md": "Act now."})


def acts_when_told(request):
    return works(request) if "Act now" in request.system else narrates(request)


def ids(result):
    return [rollout.id for rollout in result.rollouts]


def editor_runs(server):
    return sum(is_editor(request) and request.turn == 0 for request in server.requests)


def test_paper_always_makes_four_rollouts_and_three_editor_runs(play):
    result, server = play(cast(works), recipe="paper")
    assert (ids(result), editor_runs(server)) == (["reference", "probe-behavior", "probe-domain", "final"], 3)


def test_lean_still_shows_a_run_without_signals_to_the_editor(play):
    result, server = play(cast(works))
    assert not result.rollouts[0].signals
    assert (ids(result), editor_runs(server), result.status) == (["reference"], 1, "kept_reference")
    assert result.case and not result.editor_failed


def test_lean_skips_an_empty_scope_and_a_final_run_that_a_probe_has_made(play):
    result, server = play(cast(acts_when_told, writes(ACT)))
    assert (ids(result), editor_runs(server)) == (["reference", "probe-behavior"], 1)


def test_the_harness_runs_again_once_an_idle_edit_is_dropped(play):
    result, _ = play(cast(acts_when_told, writes(ACT, edit("idle", {"scripts/idle.py": "pass"}))))
    assert (ids(result), result.adopted) == (["reference", "probe-behavior", "final"], ("act",))
    assert load(result.harness).hash == result.rollouts[-1].harness


@pytest.mark.parametrize(("recipe", "verdict"), [("lean", "invalid"), ("paper", "no_effect")])
def test_lean_rejects_a_guard_that_fails_on_the_recorded_run(play, recipe, verdict):
    guard = "def after_tool(event):\n    if event['wrote']:\n        return event['no such field']\n"
    result, _ = play(cast(works, writes(edit("fragile", {"guards/fragile.py": guard}))), recipe=recipe)
    assert [finding.verdict for finding in result.edits] == [verdict]
    assert (len(result.rollouts) == 1) == (recipe == "lean")


@pytest.mark.parametrize(("recipe", "stop"), [("lean", "stuck"), ("paper", "step_limit")])
def test_lean_ends_a_stuck_probe(play, recipe, stop):
    result, _ = play(
        cast(lambda request: bash("cat missing.csv"), writes(ACT)), recipe=recipe, max_steps=8, rounds=1
    )
    reference, probe = result.rollouts[:2]
    assert (reference.stop, probe.stop) == ("step_limit", stop)
    assert (result.status, result.exit_code) == ("no_deliverable", 1)


def one_edit_a_round(*edits):
    rounds = itertools.count()
    current = []

    def editor(request):
        if request.turn == 0:
            current[:] = edits[next(rounds) :][:1]
        return writes(*current)(request)

    return editor


def test_lean_goes_another_round_only_while_a_fault_remains(play):
    editor = one_edit_a_round(
        edit("idle", {"scripts/idle.py": "pass"}), ACT, edit("more", {"memory.md": "More."})
    )
    result, server = play(cast(acts_when_told, editor))
    assert (ids(result), result.status) == (["reference", "probe-behavior", "probe-behavior-r2"], "improved")
    assert any("idle (no_effect)" in request.prompt for request in server.requests)


def test_each_round_starts_from_the_last(play):
    def agent(request):
        if "Be exact" in request.system:
            return works(request)
        return (
            steps(request, bash("cat sales.csv; echo 9 > total.txt"), "Done.")
            if "Act now" in request.system
            else "No."
        )

    editor = one_edit_a_round(ACT, edit("exact", {"memory.md": "Be exact."}, scope="domain"))
    result, _ = play(cast(agent, editor, judge=prefers(TOTAL)), rounds=2)
    assert (result.winner, result.adopted) == ("probe-domain-r2", ("act", "exact"))
    assert result.edits[1].against == "probe-behavior"


def test_width_multiplies_references_candidates_and_merges(play):
    result, server = play(cast(acts_when_told, writes(ACT)), recipe="paper", width=2)
    stages = [rollout.stage for rollout in result.rollouts]
    assert stages == ["reference"] * 2 + ["probe"] * 4 + ["final"] * 2
    assert result.status == "improved"
    first_steps = [r.body["seed"] for r in server.requests if r.tools and not is_editor(r) and r.turn == 0]
    assert len(set(first_steps)) == 8


def test_edits_that_conflict_are_revised_by_the_editor(play):
    """The scopes of the paper recipe are written apart, so both may make the same file."""

    def agent(request):
        run_it = bash("cat sales.csv; python .harness/scripts/sum.py > total.txt")
        return steps(request, run_it, "Done.") if "sum.py" in request.system else "No."

    def editor(request):
        if "Make them stand together" in request.prompt:
            revise = "rm -r edits/b; echo 'print(\"both\")' > edits/a/scripts/sum.py"
            return steps(request, bash(revise), "Merged.")
        name = "a" if "Scope `behavior`" in request.prompt else "b"
        return writes(edit(name, {"scripts/sum.py": f"print('{name}')"}))(request)

    result, _ = play(cast(agent, editor, judge=prefers("both")), recipe="paper")
    assert (result.winner, result.adopted) == ("final", ("a",))
    assert "both" in load(result.out / "harness").files["scripts/sum.py"]


def test_reruns_spend_about_the_tokens_given_and_call_no_editor(play):
    single, _ = play(cast(works), "run")
    result, _ = play(
        cast(works), recipe=Recipe(rerun_tokens=single.tokens.total * 3), library=False, **CAPABLE
    )
    assert len(result.rollouts) == 3 and "propose" not in result.tokens.by_stage


def test_side_effects_cap_how_often_the_task_runs(play):
    result, _ = play(cast(acts_when_told, writes(ACT)), recipe="paper", allow_side_effects=2)
    assert ids(result) == ["reference", "probe-behavior"]
