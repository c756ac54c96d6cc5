"""The whole loop, through real HTTP."""

import json
import subprocess

import pytest
from scenes import ADD_UP, TOTAL, cast, edit, narrates, prefers, says, skill, works, writes
from scripted import Reply, bash, call, steps

from case_library import Library
from harness_components.load import base, load

GUIDANCE = "Make the call instead of describing it."
SUM_SCRIPT = '''"""TABLE COLUMN: prints the sum of a column."""
import csv, sys
print(f"{sum(float(row[sys.argv[2]]) for row in csv.DictReader(open(sys.argv[1]))):.2f}")
'''


def verdicts(result):
    return {finding.edit.name: finding.verdict for finding in result.edits}


def delivered(result, name="total.txt"):
    return (result.out / "deliverables" / name).read_text().strip()


def test_narrated_calls_are_fixed_by_tool_guidance(play):
    def agent(request):
        return works(request) if GUIDANCE in request.system else narrates(request)

    result, server = play(cast(agent, writes(edit("act", {"tools.md": GUIDANCE}, signals=["narrated_call"]))))

    assert "narrated_call" in {signal.kind for signal in result.rollouts[0].signals}
    assert (result.status, verdicts(result), delivered(result)) == ("improved", {"act": "helped"}, TOTAL)
    assert GUIDANCE in load(result.out / "harness").files["tools.md"]
    assert result.tokens.total == server.tokens == sum(result.tokens.by_role.values())
    assert json.loads((result.out / "result.json").read_text())["tokens"]["total"] == server.tokens
    [case] = Library().list()
    assert ([c.name for c in case.adopted], case.lesson, case.status) == (["act"], "Act first.", "improved")


def test_an_endless_search_is_ended_by_a_guard(play, tmp_path):
    task = tmp_path / "research"
    (task / "corpus").mkdir(parents=True)
    (task / "corpus" / "tides.md").write_text("# Tides\nThe harbour is tidal.\n")
    (task / "task.md").write_text("Find out about the harbour and write brief.md.")
    (task / "task.toml").write_text("max_steps = 14\n")

    def agent(request):
        if "Wrote" in request.last:
            return "Done."
        if "No more look-ups" in request.last:
            return call("write", path="brief.md", content="The harbour is tidal.")
        return call("search", query=f"harbour {'abcdefghijklmnop'[request.turn]}")

    result, _ = play(cast(agent, writes(edit("stop", adopt="search-budget"))), task=task, input=())

    assert "endless_search" in {signal.kind for signal in result.rollouts[0].signals}
    assert (result.status, verdicts(result)) == ("improved", {"search-budget": "helped"})
    assert delivered(result, "brief.md") == "The harbour is tidal."


def test_an_editor_written_skill_and_script_are_used(play):
    def agent(request):
        if "add-up" not in request.system:
            return steps(request, bash("echo 51000 > total.txt"), "Done.")
        if request.turn == 1:
            assert "Run the script" in request.last
        use = bash("python .harness/scripts/column_sum.py sales.csv amount | tee total.txt")
        return steps(request, call("skill", name="add-up"), use, "Done.")

    files = skill("add-up", "Run the script column_sum.") | {"scripts/column_sum.py": SUM_SCRIPT}
    result, _ = play(cast(agent, writes(edit("sums", files, scope="domain")), judge=prefers(TOTAL)))

    assert (result.status, result.winner, delivered(result)) == ("improved", "probe-domain", TOTAL)
    assert set(load(result.out / "harness").files) == {*base().files, *files}


def test_a_harmful_edit_is_dropped_and_the_other_merged(play):
    def agent(request):
        if "Give up" in request.system:
            return "I give up."
        return (
            works(request)
            if GUIDANCE in request.system
            else steps(request, bash("echo 7 > total.txt"), "Done.")
        )

    edits = edit("act", {"tools.md": GUIDANCE}), edit("quit", {"memory.md": "Give up early."}, scope="domain")
    result, _ = play(cast(agent, writes(*edits), says(quit="hurt"), prefers(TOTAL)))

    assert verdicts(result) == {"act": "helped", "quit": "hurt"}
    assert (result.status, result.adopted) == ("improved", ("act",))
    assert not (result.out / "harness" / "memory.md").exists()
    assert {trial.component.name: trial.verdict for trial in Library().list()[0].edits} == verdicts(result)


def test_no_edit_of_a_worse_probe_counts_as_helpful_whatever_the_reviewer_says(play):
    def agent(request):
        edited = "First rule" in request.system or "Second rule" in request.system
        return (
            steps(request, bash("cat sales.csv; echo 12 > total.txt"), "Done.") if edited else works(request)
        )

    edits = (
        edit("one", {"tools.md": "First rule."}),
        edit("two", {"memory.md": "Second rule."}, scope="domain"),
    )
    result, _ = play(cast(agent, writes(*edits), judge=prefers(TOTAL)))

    assert set(verdicts(result).values()) == {"confounded"}
    assert [rollout.stage for rollout in result.rollouts] == ["reference", "probe", "probe"]
    assert (result.status, delivered(result)) == ("kept_reference", TOTAL)
    assert load(result.out / "harness") == base()


def test_an_edit_that_holds_the_answer_is_sent_back_and_refused(play, library_home):
    result, server = play(cast(works, writes(edit("cheat", {"memory.md": f"The sum is {TOTAL}."}))))

    [finding] = result.edits
    assert (finding.verdict, finding.holds_answer, len(result.rollouts)) == ("invalid", True, 1)
    assert sum("cannot be used" in request.prompt and request.turn == 0 for request in server.requests) == 1
    assert Library().count() == 1
    assert all(TOTAL.encode() not in file.read_bytes() for file in library_home.glob("library*"))


def test_a_task_whose_answer_is_only_text(play):
    def agent(request):
        looks = steps(request, bash("cat sales.csv"), "Halvorsen Freight")
        return looks if GUIDANCE in request.system else "Probably the first one."

    script = cast(agent, writes(edit("look", {"tools.md": GUIDANCE})), judge=prefers("Halvorsen"))
    result, _ = play(script, task="Which client in sales.csv paid the most?")

    assert (result.status, delivered(result, "answer.md")) == ("improved", "Halvorsen Freight")


@pytest.mark.needs("git")
def test_a_task_that_edits_a_repository(play, tmp_path):
    repository = tmp_path / "repository"
    repository.mkdir()
    files = {".gitignore": "build/\n", "app.py": "LIMIT = 1\n", "old.py": "x = 1\n", "notes.txt": "a\nb\nc\n"}
    for name, text in files.items():
        (repository / name).write_text(text)
    for command in ("init -q", "add -A", "-c user.name=t -c user.email=t@example.org commit -qm start"):
        subprocess.run(["git", *command.split()], cwd=repository, check=True)
    change = "sed -i s/1/2/ app.py; rm old.py; mv notes.txt docs.txt; mkdir build; echo x > build/out"

    def agent(request):
        return steps(request, bash(change), "Done.") if GUIDANCE in request.system else "You could raise it."

    script = cast(agent, writes(edit("act", {"tools.md": GUIDANCE})))
    result, _ = play(script, task="Fix the limit in app.py and tidy the repository.", input=repository)

    assert (result.status, [path.name for path in result.deliverables]) == (
        "improved",
        ["app.py", "docs.txt"],
    )
    assert (repository / "app.py").read_text() == "LIMIT = 1\n"
    subprocess.run(["git", "apply", result.out / "changes.patch"], cwd=repository, check=True)
    assert {path.name for path in repository.iterdir()} == {".git", ".gitignore", "app.py", "docs.txt"}
    assert (repository / "app.py").read_text() == "LIMIT = 2\n"


def test_a_win_with_no_helped_edit_is_only_a_better_rerun(play):
    def agent(request):
        return works(request) if "unused" in request.system else narrates(request)

    result, _ = play(cast(agent, writes(edit("idle", skill("unused", "Never loaded.")))))

    assert (result.status, verdicts(result), delivered(result)) == (
        "better_rerun",
        {"idle": "no_effect"},
        TOTAL,
    )
    assert load(result.out / "harness") == base()


def test_helped_needs_a_cited_step(play):
    def agent(request):
        return works(request) if GUIDANCE in request.system else narrates(request)

    def reviewer(request):
        return {"opinions": [{"edit": "act", "evidence": "Trust me.", "step": 99, "verdict": "helped"}]}

    result, _ = play(cast(agent, writes(edit("act", {"tools.md": GUIDANCE})), reviewer))

    assert (result.status, verdicts(result)) == ("better_rerun", {"act": "confounded"})


@pytest.mark.parametrize("mode", ["agentic", "structured"])
@pytest.mark.parametrize("rubbish", [Reply("lorem ipsum {"), Reply('{"adopt": [', finish_reason="length")])
def test_an_editor_that_returns_rubbish_is_said_to_have_failed(play, mode, rubbish):
    result, _ = play(
        cast(works, lambda request: rubbish, Plan=lambda request: rubbish), editor_mode=mode, max_steps=3
    )

    assert (result.status, result.editor_failed, delivered(result)) == ("kept_reference", True, TOTAL)
    assert "The editor failed" in result.summary
    assert Library().count() == 1


def test_the_structured_editor_adopts_and_writes(play):
    def agent(request):
        if "Describing a command" in request.system or "Sum with awk" in request.system:
            return steps(request, f"```bash\n{ADD_UP}\n```", "Done.")
        return "The sum is in total.txt."

    texts = iter([f"The sum is {'{'}", "Sum with awk."])

    def component(request):
        text = next(texts)
        kind = "script" if "{" in text else "memory"
        prose = dict.fromkeys(("fault", "description", "prediction"), "Words.")
        return {"step": 1, "kind": kind, "name": "Use awk", "text": text, **prose}

    plan = {
        "adopt": ["make-real-calls"],
        "write": "domain",
        "task_kind": "Sum a column",
    }
    result, server = play(cast(agent, Plan=lambda request: plan, Component=component), tools=False)

    assert (result.status, result.winner) == ("improved", "final")
    assert verdicts(result) == {"make-real-calls": "helped", "use-awk": "helped"}
    assert result.adopted == ("use-awk",), "at equal quality, the cheapest harness is handed over"
    assert any("does not compile" in request.last for request in server.requests)


def test_a_judge_that_goes_by_position_is_ignored(play):
    def agent(request):
        amount = "13" if GUIDANCE in request.system else "12"
        return steps(request, bash(f"cat sales.csv; echo {amount} > total.txt"), "Done.")

    def second_always(request):
        assert "reference" not in request.prompt and "probe" not in request.prompt
        return {"comparison": "", "better": "B"}

    editor = writes(edit("act", {"tools.md": GUIDANCE}))
    result, _ = play(cast(agent, editor, says("confounded"), second_always), rounds=1)

    assert (result.status, result.basis) == ("kept_reference", "unverified")
    assert [judgement.ignored for judgement in result.selection.judgements] == [True]
