"""What reaches the library, and what comes back from it."""

import re

import pytest
from scenes import ADD_UP, TOTAL, cast, edit, is_editor, narrates, prefers, skill, works, writes
from scripted import bash, call, steps

from case_library import Library
from harness_components.load import base, load, stock

ACT = edit("act", {"tools.md": "Act now."})


def acts_when_told(request):
    return works(request) if "Act now" in request.system else narrates(request)


def everything_in(*folders):
    return b"".join(path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file())


def test_a_warm_start_makes_recurring_work_one_rollout(play):
    play(cast(acts_when_told, writes(ACT)))
    warm, _ = play(cast(acts_when_told))
    assert (len(warm.rollouts), warm.status, warm.adopted) == (1, "kept_reference", ("act",))

    alone, server = play(cast(acts_when_told), "run", library=True)
    assert alone.status == "completed" and not any(map(is_editor, server.requests))
    assert play(cast(acts_when_told), "run")[0].rollouts[0].harness == base().hash


@pytest.mark.parametrize("options", [{"recipe": "paper"}, {"library": False}])
def test_paper_and_no_library_start_from_the_base_harness(play, options):
    play(cast(acts_when_told, writes(ACT)))
    result, server = play(cast(acts_when_told), **options)
    assert result.rollouts[0].harness == base().hash
    assert any("Act first." in request.prompt for request in server.requests) == ("recipe" in options)


def test_the_editor_can_take_a_carried_component_out(play):
    play(cast(acts_when_told, writes(ACT)))

    def agent(request):
        return narrates(request) if "Act now" in request.system else works(request)

    result, _ = play(cast(agent, writes(edit("out", adopt="drop-act"))))
    assert (result.status, load(result.out / "harness")) == ("improved", base())
    record = Library().record(Library().list()[-1].adopted[0])
    assert (record.helped, record.hurt) == (1, 1)


HOUSE_RULE = skill("sums", "Halvorsen Freight is billed like any other client. Add the column up.")
METHOD = skill("sums", "Add the column up with code.")


def uses_the_skill(request):
    if "sums" not in request.system:
        return steps(request, bash("echo 3 > total.txt"), "Done.")
    return steps(request, call("skill", name="sums"), bash(ADD_UP), "Done.")


def learns(play, files, **parts):
    editor = writes(edit("sums", files, scope="domain", description="For Halvorsen Freight."))
    return play(cast(uses_the_skill, editor, judge=prefers(TOTAL), **parts))


def test_house_knowledge_stays_in_the_harness_and_out_of_the_library(play, library_home):
    result, server = learns(play, HOUSE_RULE)
    Library().export(library_home / "export.json")
    assert load(result.out / "harness") == base().with_files(HOUSE_RULE)
    assert Library().count() == 1 and b"halvors" not in everything_in(library_home).lower()
    assert [request.schema for request in server.requests].count("PrivacyReview") == 1


def test_a_rewrite_is_untested_and_only_offered(play):
    def review(request):
        item = re.search(r'<component item="(\d+)"', request.prompt)[1]
        files = [{"path": path, "text": text} for path, text in METHOD.items()]
        return {"rewrites": [{"item": item, "name": "sums", "description": "Sums.", "files": files}]}

    result, _ = learns(play, HOUSE_RULE, PrivacyReview=review)
    assert load(result.out / "harness") == base().with_files(HOUSE_RULE)
    [case] = Library().list()
    [trial] = case.edits
    assert (trial.component.files, trial.verdict, trial.contrasted) == (METHOD, "untested", False)
    assert case.adopted == () and Library().record(trial.component).tried == 0

    adopts = writes(edit("sums", scope="domain", adopt="sums"))
    later, _ = play(cast(uses_the_skill, adopts, judge=prefers(TOTAL)))
    assert later.rollouts[0].harness == base().hash
    assert later.adopted == ("sums",) and Library().record(trial.component).helped == 1


def test_a_failed_review_is_reported_and_lets_no_written_text_in(play):
    result, _ = learns(play, METHOD, PrivacyReview=lambda request: "I cannot say.")
    [case] = Library().list()
    assert result.adopted == ("sums",) and "The privacy reviewer failed" in result.summary
    assert (case.components, case.lesson, case.domain, case.description) == (
        (),
        "",
        "",
        "A task on .csv files",
    )


def test_with_no_capable_reviewer_stock_components_still_give_a_warm_start(play):
    weak = {"models": {"openai/scripted": {"agentic": False}}, "editor_mode": "agentic"}
    guidance = next(each for each in stock() if each.name == "make-real-calls").added["tools.md"].strip()

    def agent(request):
        return works(request) if guidance in request.system else narrates(request)

    adopts = edit("make-real-calls", adopt="make-real-calls", description="As Okonkwo wants.")
    editor = writes(adopts, edit("mine", {"memory.md": "Be brief."}, scope="domain"), one_a_step=True)
    _, server = play(cast(agent, editor), **weak)
    [case] = Library().list()
    assert [(t.component.name, t.verdict, t.evidence) for t in case.edits] == [
        ("make-real-calls", "helped", "")
    ]
    assert "Okonkwo" not in case.summary and Library().search("amount column") == [case]
    assert "PrivacyReview" not in [request.schema for request in server.requests]
    warm, _ = play(cast(agent), **weak)
    assert (len(warm.rollouts), warm.adopted) == (1, ("make-real-calls",))


def test_a_stock_guard_that_never_fired_keeps_its_record(play):
    play(cast(acts_when_told, writes(ACT, edit("search-budget", adopt="search-budget"))))
    [trial] = [trial for trial in Library().list()[0].edits if trial.component.name == "search-budget"]
    assert trial.came_into_play is False and Library().record(trial.component).tried == 0


def test_the_users_own_text_is_kept_in_the_harness_and_never_archived(play, library_home):
    own = "We always round half up, as the founding partners decided long ago."
    result, _ = play(
        cast(acts_when_told, writes(ACT, edit("echo", {"memory.md": f"Remember: {own}"}))),
        files={"instructions.md": own},
    )
    assert own in load(result.out / "harness").files["instructions.md"]
    assert b"founding partners" not in everything_in(library_home)
    assert [component.name for component in Library().list()[0].adopted] == ["act"]


def test_a_damaged_library_costs_no_deliverable(play, library_home):
    Library().path.write_bytes(b"not a database" * 100)
    result, _ = play(cast(acts_when_told, writes(ACT)))
    assert (result.status, result.case) == ("improved", None)
    assert any("damaged" in warning for warning in result.warnings)
