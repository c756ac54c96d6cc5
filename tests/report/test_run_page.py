import json
import shutil
from urllib.parse import unquote

import pytest
from pages import MARKUP, Page
from scenes import ADD_UP, CAPABLE, cast, edit, narrates, works, writes
from scripted import Failure, bash, steps

from optimizer import report
from optimizer.errors import UsageError
from optimizer.rollouts.folder import MARKER
from optimizer.runs.result import RunFailedError

ACT = edit("act", {"tools.md": "Really call the tools."})


def mended(request):
    return works(request) if "Really call" in request.system else narrates(request)


def page_of(result):
    page = Page(result.out / "report.html")
    assert not page.dead_links
    assert len(page.ids) == len(set(page.ids))
    assert str(result.out.parent) not in page.html
    return page


def test_the_page_holds_the_outcome_the_edits_and_the_bill(improved):
    page = page_of(improved)
    assert improved.status == "improved"
    for expected in (
        *improved.warnings,
        f"Cost {improved.tokens.total:,} tokens, at an unknown price",
        "check-sum helped kept",
        "ledger-rules no effect not kept",
        "Why it won The judge preferred attempt 2.",
        f"Judging attempts judge {improved.tokens.by_stage['select']:,}",
        f"Archived {improved.case}",
        "Governance Network in the shell closed",
    ):
        assert expected in page.text
    assert '<div class="added">Check the sum before you finish.</div>' in page.html
    assert {"#probe-behavior.reference.3.call-1", "#probe-behavior.probe-behavior.1"} <= set(page.links)


def test_differences_mark_the_changed_words_and_words_tracked_changes(improved):
    html = page_of(improved).html
    assert '<div class="removed">The sum is <mark>rough</mark> and in euros.</div>' in html
    assert '<div class="added">The reply is due within <del>30</del><ins>45</ins></div>' in html


def test_markup_and_escape_codes_stay_text(improved):
    page = page_of(improved)
    assert "img" not in page.tags
    assert "\x1b" not in page.html
    for place in (f"total.txt. {MARKUP}", f"{MARKUP}.txt", f"{MARKUP} 1 2 3", f"Guessed {MARKUP}"):
        assert place in page.text


def test_a_moved_folder_gives_the_same_page_with_working_links(improved, tmp_path):
    moved = shutil.copytree(improved.out, tmp_path / "moved here")
    (moved / "report.html").unlink()
    hidden = improved.out.rename(improved.out.with_name("gone"))
    try:
        page = Page(report(moved))
    finally:
        hidden.rename(improved.out)
    assert page.html == page_of(improved).html
    files = [moved / unquote(link) for link in page.links if not link.startswith("#")]
    assert len(set(files)) == 3
    assert all(file.is_file() for file in files)


def test_keys_and_paths_are_left_out_even_where_text_is_cut(play, monkeypatch):
    key, own = "sk-" + "A1b2C3d4" * 5, "plain-words-of-a-password"
    monkeypatch.setenv("OFFICE_ACCESS", own)
    command = f"echo {'.' * 50} {key}; seq 30; echo {own} /home/somebody/file; pwd; {ADD_UP}"
    models = {"openai/scripted": {"api_key_env": "OFFICE_ACCESS"}}
    result, _ = play(lambda request: steps(request, bash(command), "Done."), "run", models=models)
    page = page_of(result)
    assert "[key] ~/file" in page.text
    for private in (key[:10], own, "somebody", str(result.out.parent)):
        assert private not in page.html


def test_a_plain_run_shows_its_guards_and_no_search(play):
    guard = "def after_tool(event):\n    return {'action': 'note', 'text': 'Mind the header.'}\n"
    result, _ = play(works, "run", files={"guards/hint.py": guard})
    page = page_of(result)
    assert "Guard hint: note after tool Mind the header." in page.text
    assert "reference.reference.2" in page.ids
    assert not {"edits", "selection", "cases"} & set(page.ids)


def test_the_disclosure_card_gives_context_retention(play):
    result, _ = play(lambda request: steps(request, bash("cat sales.csv"), "It has three rows."), "run")
    assert "Context retention On average, 100% of the input files" in Page(result.out / "report.html").text


def test_a_run_with_no_deliverable_ships_nothing(play):
    page = page_of(play(cast(narrates))[0])
    assert "Delivered Nothing." in page.text
    assert "Narrated call." in page.text
    assert "Why it won" not in page.text


def test_a_failed_run_names_its_cause(play):
    with pytest.raises(RunFailedError) as raised:
        play(cast(lambda request: Failure(401)), **CAPABLE)
    page = page_of(raised.value.result)
    assert "did not accept the API key" in page.text
    assert "First attempt did not finish" in page.text


def test_a_waiting_run_says_what_to_do(play):
    page = page_of(play(cast(works), editor="manual")[0])
    assert "The run waits for your edits." in page.text
    assert "harnessopt resume [folder]" in page.text


def test_a_run_stopped_by_its_budget_says_so(play):
    result, _ = play(cast(works, writes(ACT)), budget_tokens=2500)
    assert "The budget ran out" in page_of(result).text


def test_every_rollout_of_a_wide_run_with_rounds_has_its_steps(play):
    result, _ = play(cast(mended, writes(ACT)), recipe="paper", width=2, rounds=2)
    page = page_of(result)
    assert len(result.rollouts) >= 10
    assert {name.split(".")[1] for name in page.ids if "." in name} == {each.id for each in result.rollouts}


def test_a_later_run_shows_the_recalled_case(play):
    first, _ = play(cast(mended, writes(ACT)))
    second, _ = play(cast(narrates))
    assert f"Recalled {first.case} Add up a column of a table" in page_of(second).text


def test_a_page_that_cannot_be_written_does_not_lose_the_result(play, tmp_path):
    def agent(request):
        (tmp_path / "out" / "report.html").mkdir(exist_ok=True)
        return works(request)

    result, _ = play(agent, "run", out=tmp_path / "out")
    stored = json.loads((result.out / "result.json").read_text(encoding="utf-8"))
    assert stored["status"] == "completed"
    assert stored["warnings"][-1].startswith("report.html could not be written")


def test_a_folder_with_no_result_is_refused(tmp_path):
    with pytest.raises(UsageError, match="not the folder of a run"):
        report(tmp_path)
    (tmp_path / MARKER).touch()
    with pytest.raises(UsageError, match="harnessopt resume"):
        report(tmp_path)
