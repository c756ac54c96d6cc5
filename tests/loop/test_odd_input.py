"""What models and users really do, and none of which may cost the run."""

import subprocess

import pytest
from scenes import ADD_UP, INSTRUCTION, TOTAL, cast, edit, narrates, sales, works, writes
from scripted import Failure, Reply, ScriptedServer, bash, call, steps

from case_library import Case, Component, Library, Trial
from optimizer import optimize, resume, run
from optimizer.errors import UsageError
from optimizer.runs.result import RunFailedError

ACT = edit("act", {"tools.md": "Act now."})
CARE = edit("care", {"memory.md": "Take care."}, scope="domain")


def acts_when_told(request):
    return works(request) if "Act now" in request.system else narrates(request)


def test_text_and_names_that_are_not_unicode(play):
    odd = Reply("half \ud83d", [("bash", '{"command": "echo \\ud83d; echo x > $\'caf\\\\xe9.txt\'"}')])
    result, _ = play(cast(lambda request: steps(request, odd, bash(ADD_UP), "Done \ud83d")))
    assert [path.name for path in result.deliverables] == ["caf\\xe9.txt", "total.txt"]


def test_tool_input_of_the_wrong_shape(play):
    replies = (
        call("read", path="sales.csv", offset=[1]),
        bash("ln -s a a"),
        call("read", path="a"),
        bash(ADD_UP),
    )
    assert play(lambda request: steps(request, *replies, "Done."), "run")[0].status == "completed"


@pytest.mark.parametrize(("command", "status"), [(": > total.txt", "improved"), ("true", "no_deliverable")])
def test_an_empty_file_is_never_handed_over_without_a_word(play, command, status):
    def agent(request):
        return steps(request, bash(command), "Done.") if "Act now" in request.system else "No."

    result, _ = play(cast(agent, writes(ACT)), rounds=1)
    assert (result.status, result.basis) == (status, "unverified")
    assert any("total.txt" in doubt for doubt in result.handover.doubts)


def test_the_run_goes_on_after_a_refused_probe_and_judge_and_says_so(play):
    def agent(request):
        if "Take care" in request.system:
            return Failure(400, "content policy")
        return (
            works(request)
            if "Act now" in request.system
            else steps(request, bash("echo 7 > total.txt"), "Done.")
        )

    too_long = Failure(400, "maximum context length exceeded")
    result, _ = play(cast(agent, writes(ACT, CARE), judge=lambda request: too_long))
    assert (result.status, result.selection.judgements[0].ignored) == ("improved", True)
    assert {failure.role for failure in result.failures} == {"agent", "judge"}
    assert "The judge failed" in result.summary and "content policy" in result.summary


def test_resume_retries_every_probe_that_an_outage_broke_off(tmp_path):
    def agent(request):
        edited = "Act now" in request.system or "Take care" in request.system
        return Failure(503, headers={"Retry-After": "0"}) if edited and down else acts_when_told(request)

    with ScriptedServer(cast(agent, writes(ACT, CARE))) as server:
        down = True
        with pytest.raises(RunFailedError):
            optimize(INSTRUCTION, input=sales(tmp_path / "in"), out=tmp_path / "out", **server.options)
        down = False
        result = resume(tmp_path / "out")
    assert result.status == "improved" and "untested" not in {finding.verdict for finding in result.edits}


def test_resume_after_falling_back_to_fences(tmp_path):
    def script(request):
        if request.tools:
            return Failure(400, "this model does not support tools")
        return steps(
            request, "```bash\nls\n```", Failure(401) if down else f"```bash\n{ADD_UP}\n```", "Done."
        )

    with ScriptedServer(script) as server:
        down = True
        with pytest.raises(RunFailedError):
            run(INSTRUCTION, input=sales(tmp_path / "in"), out=tmp_path / "out", **server.options)
        down = False
        assert resume(tmp_path / "out").deliverables[0].read_text().strip() == TOTAL


def test_a_wrong_editor_name_shows_before_any_rollout(play):
    with pytest.raises(RunFailedError, match="not found") as raised:
        play(
            lambda request: Failure(404) if request.model == "typo" else works(request), editor="openai/typo"
        )
    assert raised.value.result.tokens.total == 0


def test_an_edit_that_only_improves_formatting_can_ship(play):
    def agent(request):
        freeze = "b.active.freeze_panes = 'A2';" if "Act now" in request.system else ""
        make = f"import openpyxl; b = openpyxl.Workbook(); b.active['A1'] = b.active['A2'] = 1; {freeze}"
        return steps(request, bash(f"cat sales.csv; python -c \"{make} b.save('out.xlsx')\""), "Done.")

    result, server = play(cast(agent, writes(ACT)), task="Make out.xlsx with a frozen header.")
    assert result.status == "improved"
    assert any(
        "(only in +: 1 frozen pane)" in r.prompt for r in server.requests if r.schema == "ReasonedPreference"
    )


def test_a_components_name_cannot_lead_out_of_the_run_folder(play, tmp_path):
    component = Component(name=str(tmp_path / "outside"), files={"memory.md": "Add with care."})
    trial = Trial(component=component, scope="domain", verdict="helped", contrasted=True)
    Library().archive(Case(id="1", description=INSTRUCTION, edits=(trial,), imported=True))
    result, _ = play(cast(works))
    assert result.recalled == ("1",) and not (tmp_path / "outside").exists()


def test_the_gist_of_an_instruction_reaches_no_other_editor_and_no_export(play, tmp_path):
    play(cast(acts_when_told, writes(ACT)), task=f"We will secretly fire the chief. {INSTRUCTION}")
    result, server = play(cast(works))
    Library().export(tmp_path / "cases.json")
    assert result.recalled
    assert "secretly" not in (tmp_path / "cases.json").read_text() + "".join(r.text for r in server.requests)


@pytest.mark.needs("git")
def test_requested_files_ship_although_ignored_or_already_there(play, tmp_path):
    (tmp_path / "inputs" / ".gitignore").write_text("*.txt\n")
    (tmp_path / "inputs" / "answer.md").write_text("An old answer.")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path / "inputs", check=True)
    assert [path.name for path in play(works, "run")[0].deliverables] == ["total.txt"]
    assert (
        play(lambda request: "Three.", "run", task="How many are there?")[0].deliverables[0].read_text()
        == "Three.\n"
    )


def test_a_guard_ends_the_rollout_from_inside_a_helper(play):
    files = {
        "helpers/h.md": "You add.",
        "guards/g.py": "def after_tool(e):\n    return {'action': 'finish'} if e['wrote'] else None",
    }

    def agent(request):
        return (
            bash(ADD_UP)
            if "You add" in request.system[:8]
            else steps(request, call("delegate", helper="h", task="Go."), bash("rm *"))
        )

    result, _ = play(agent, "run", files=files)
    assert (result.status, result.rollouts[0].stop) == ("completed", "guard")


def test_a_moved_run_names_its_new_place(play, tmp_path):
    result, _ = play(works, "run")
    moved = resume(result.out.rename(tmp_path / "elsewhere"))
    assert moved.deliverables[0].is_file() and moved.rollouts[0].files.is_dir()
    assert moved.disclosure.tokens == result.tokens


def test_a_stray_file_in_a_harness_is_named(play, tmp_path):
    (tmp_path / "own" / "scripts").mkdir(parents=True)
    for name in ("instructions.md", "CLAUDE.md", "scripts/tidy.sh"):
        (tmp_path / "own" / name).write_text("Text.")
    with pytest.raises(UsageError, match=r"scripts/tidy\.sh: not a component"):
        play(works, "run", harness=tmp_path / "own")


@pytest.mark.needs("git")
def test_git_does_not_see_the_default_run_folder(play, tmp_path, monkeypatch):
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    subprocess.run(["git", "init", "-q"], check=True)
    result, _ = play(cast(works), "run", out=None)
    assert result.out.is_relative_to(project.resolve()) and result.deliverables
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""
