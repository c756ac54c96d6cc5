"""The real entry point: what goes to which stream, and how each kind of failure ends."""

import json
import re
import signal
import subprocess
import sys
import threading

import pytest
from pages import Page
from scenes import ADD_UP, INSTRUCTION, WEAK_TOML, cast, edit, narrates, sales, works, writes
from scripted import Failure, ScriptedServer, bash, steps

from optimizer.cli.main import cli, main

HARNESSOPT = [sys.executable, "-c", "from optimizer.cli.main import main; main()"]


@pytest.fixture
def harnessopt(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sales(tmp_path / "in")

    def harnessopt(*arguments, script=None):
        with ScriptedServer(script) as server:
            task = [INSTRUCTION, "--input", "in", "--model", "openai/scripted", "--api-base", server.url]
            monkeypatch.setattr(sys, "argv", ["harnessopt", *arguments, *(task if script else ())])
            with pytest.raises(SystemExit) as ended:
                main()
        return ended.value.code or 0, *capsys.readouterr()

    return harnessopt


def test_the_summary_is_on_standard_output_and_progress_on_standard_error(harnessopt, tmp_path):
    def agent(request):
        return works(request) if "Act now" in request.system else narrates(request)

    script = cast(agent, writes(edit("act", {"tools.md": "Act now."})))
    code, out, err = harnessopt("optimize", "--out", "my run", script=script)
    tokens = json.loads((tmp_path / "my run" / "result.json").read_text(encoding="utf-8"))["tokens"]
    roles = ", ".join(f"{role} {tokens['by_role'][role]:,}" for role in ("agent", "editor", "judge"))
    assert code == 0
    for expected in (
        "Unverified. Delivered total.txt, but nothing confirms that the work is right.",
        f"Asked {INSTRUCTION}",
        "Better First attempt: the task asks for total.txt, which was never written.",
        "Edits helped act",
        "Delivered my run/deliverables/total.txt",
        f"Bill {tokens['total']:,} tokens, at an unknown price ({roles})",
        "Report my run/report.html",
        "harnessopt export 'my run/harness'",
    ):
        assert expected in " ".join(out.split())
    assert "working habits: started" in err and "working habits: 2 steps, made total.txt" in err
    assert "probe-" not in out + err and "rollout" not in out
    assert "\x1b" not in out + err

    (tmp_path / "my run" / "report.html").unlink()
    code, out, _ = harnessopt("report", "my run", "--json")
    assert (code, json.loads(out)) == (0, {"report": str(tmp_path / "my run" / "report.html")})
    assert (tmp_path / "my run" / "report.html").is_file()


@pytest.mark.parametrize(
    ("arguments", "following"),
    [
        (["run", "starter/sort-list@1-2"], "harnessopt score starter/sort-list@1-2 out"),
        (
            ["study", "sensitivity", "--tasks", "starter/sort-list", "--skip", "all-stock"],
            "harnessopt analyze out",
        ),
    ],
)
def test_a_stream_and_a_study_end_with_their_bill_and_page(harnessopt, arguments, following):
    def agent(request):
        names = " ".join(re.findall(r"\w+\.txt", request.prompt))
        return steps(request, bash(f"for name in {names}; do [ -e $name ] || echo a > $name; done"), "Done.")

    with ScriptedServer(agent) as server:
        code, out, _ = harnessopt(*arguments, "--out", "out", "--model", "openai/m", "--api-base", server.url)
    assert code == 0
    assert re.search(rf"Bill +[\d,]+ tokens.*Report +out/report.html\nNext +{following}", out, re.S)


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_escape_codes_and_markup_from_the_agent_take_no_effect(harnessopt, options):
    command = f"touch \"$(printf '[red]a\\033]0;title\\007\\033[2J\\302\\233.txt')\"; {ADD_UP}"
    _, out, err = harnessopt("run", *options, script=lambda request: steps(request, bash(command), "Done."))
    assert not {"\x1b", "\x07", "\x9b"} & set(out + err)
    assert "[red]a" in out and "[red]a" in err


def test_json_stands_alone_when_a_library_prints_and_the_model_fails(harnessopt):
    def refuses(request):
        print("a library's chatter")
        return Failure(401, "no \x1b[2J key")

    code, out, err = harnessopt("run", "--json", script=refuses)
    assert (code, json.loads(out)["status"]) == (1, "failed")
    assert "did not accept the API key" in err and "chatter" in err and "\x1b" not in err


@pytest.mark.parametrize(
    ("arguments", "nearest"),
    [
        (["optimise"], "optimize"),
        (["run", "starter/sort-table", "--modle", "x"], "--model"),
        (["run", "starter/sort-tabel"], "starter/sort-table"),
        (["run", "starter/sort-table", "--model", "locl"], "local"),
    ],
)
def test_a_mistyped_name_gets_the_nearest_as_text_and_as_json(harnessopt, arguments, nearest):
    code, out, err = harnessopt(*arguments, "--json")
    assert code == 2
    assert nearest in err.partition("Did you mean")[2]
    assert nearest in json.loads(out)["error"]
    assert harnessopt(*arguments)[1] == ""


@pytest.mark.parametrize(("more", "warned"), [([], True), (["--input", "in"], False)])
def test_a_named_file_that_is_no_input_gets_a_warning(harnessopt, more, warned):
    _, _, err = harnessopt("run", "Sum in/sales.csv, e.g. in total.txt.", *more, "--model", "locl")
    assert ("cannot see in/sales.csv" in err) == warned


def test_reruns_are_explained_and_each_edit_is_shown_once(harnessopt, tmp_path):
    commands = [None, "cat nothing.csv", *(f"cat sales.csv; expr {n} + 0 > total.txt" for n in (1, 2, 2))]

    def agent(request):
        command = None if request.turn else commands.pop(0)
        return bash(command) if command else "Done."

    plan = {"adopt": ["stop-on-delivery", "retry-failed-step"], "write": "nothing"}
    script = cast(agent, Plan=lambda request: plan)
    (tmp_path / "harnessopt.toml").write_text(WEAK_TOML)
    _, out, _ = harnessopt("optimize", "--out", "out", script=script)
    summary, page = " ".join(out.split()), Page(tmp_path / "out" / "report.html")
    assert "helped retry-failed-step Harness" in summary
    assert page.html.count("<h3>retry-failed-step</h3>") == 1
    for expected in ("2 of 2 edits kept", "It turned back step 1", "Attempt 4 agrees"):
        assert expected in page.text
    assert all("2 of 4 attempts gave this result" in text for text in (summary, page.text))


def test_a_result_that_no_rerun_confirms_says_so(harnessopt, tmp_path):
    commands = ["cat sales.csv; expr 1 + 0 > total.txt"]
    plan = {"adopt": [], "write": "nothing"}
    script = cast(lambda request: bash(commands.pop()) if commands else "Done.", Plan=lambda request: plan)
    (tmp_path / "harnessopt.toml").write_text(WEAK_TOML)
    _, out, _ = harnessopt("optimize", script=script)
    assert "no other confirms this result" in out


@pytest.mark.needs("git")
def test_a_repository_s_patch_is_named(harnessopt, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "in"], check=True)
    _, out, _ = harnessopt("run", "--out", "out", script=works)
    assert "Patch out/changes.patch" in " ".join(out.split())


def test_a_fault_of_the_file_system_is_one_line(harnessopt):
    code, _, err = harnessopt("run", "--out", "in/sales.csv/out", script=works)
    assert code and err.startswith("Error: ") and "sales.csv" in err and "Traceback" not in err


def test_help_has_examples_and_imports_nothing_heavy():
    assert all("Example" in command.help for command in (cli, *cli.commands.values()))
    command = [sys.executable, "-X", "importtime", *HARNESSOPT[1:], "--help"]
    imports = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"pydantic", "rich", "litellm", "jinja2", "matplotlib", "pandas"}


@pytest.mark.slow
def test_ctrl_c_names_the_command_that_resumes(tmp_path):
    interrupted = threading.Event()

    def script(request):
        if not interrupted.is_set():
            interrupted.set()
            process.send_signal(signal.SIGINT)
            process.wait()
            return Failure(0)
        return works(request)

    with ScriptedServer(script) as server:
        options = ["--input", sales(tmp_path / "in"), "--model", "openai/scripted", "--api-base", server.url]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", "cwd": tmp_path}
        process = subprocess.Popen([*HARNESSOPT, "run", INSTRUCTION, *options, "--json"], **streams)
        out, err = process.communicate(timeout=120)
        assert (process.returncode, json.loads(out)["status"]) == (130, "interrupted")
        assert "Traceback" not in err
        arguments = err.splitlines()[-1].partition("harnessopt ")[2].split()
        assert (
            "Delivered total.txt" in subprocess.run([*HARNESSOPT, *arguments], check=True, **streams).stdout
        )
