"""What a whole run lets out, and how it bears what model-written code leaves behind."""

import json
import os
import subprocess
import sys

import pytest
from scenes import ADD_UP, INSTRUCTION, TOTAL, cast, edit, narrates, sales, writes
from scripted import Failure, ScriptedServer, bash, call, steps

from optimizer.sandbox import workspace

REWIND = "def after_tool(event):\n    return {'action': 'rewind'} if event['failed'] else None\n"


def does(*commands):
    replies = iter(map(bash, commands))
    return lambda request: next(replies, "Done.")


def delivered(result):
    return sorted(path.relative_to(result.out / "deliverables").as_posix() for path in result.deliverables)


def contents(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


def test_no_link_is_followed_out_of_the_workspace(play, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "file").write_text("hush hush", encoding="utf-8")
    links = f"ln -s {outside}/file answer.md; ln -s {outside} folder; ln -s folder/file chain; mkfifo pipe"
    replies = [bash(f"{links}; ln -s {outside} ~/folder"), call("read", path="chain"), "It is 7."]
    result, server = play(lambda request: steps(request, *replies), "run", "What is the sum?")
    assert delivered(result) == ["answer.md"] and result.deliverables[0].read_bytes() == b"It is 7.\n"
    assert contents(outside) == {outside / "file": b"hush hush"}
    assert "hush hush" not in server.requests[-1].text
    assert not [path for path, data in contents(result.out).items() if b"hush hush" in data]
    assert not [path for path in result.out.rglob("*") if path.is_symlink()]


def test_mending_a_name_opens_no_way_out(tmp_path):
    (tmp_path / "outside").touch()
    (files := tmp_path / "files").mkdir()
    (files / os.fsdecode(b"\xff")).symlink_to(".")
    (files / "answer.md").symlink_to("\\xff/../outside")
    workspace.remove_unsafe(files)
    assert not (files / "answer.md").is_symlink()


def test_folders_nested_without_end_do_not_cost_the_deliverable(play):
    nest = "python -c \"import os\nfor _ in range(1500): os.mkdir('a'); os.chdir('a'); open('f', 'w')\""
    result, _ = play(does(f"{ADD_UP}; {nest}; cd; {nest}"), "run")
    assert result.status == "completed" and "total.txt" in delivered(result)
    assert max(name.count("/") for name in delivered(result)) == workspace.MAX_DEPTH


def test_sparse_files_are_not_copied_out_in_full(play, monkeypatch, caplog):
    monkeypatch.setattr(workspace, "MAX_GB", 0.001)
    result, _ = play(does(f"{ADD_UP}; truncate -s 700K a b; truncate -s 9M c"), "run")
    assert delivered(result) == ["a", "total.txt"]
    assert "b, c" in caplog.text and (result.rollouts[0].files / "c").exists()


@pytest.mark.parametrize("swap", ["touch data", "ln -s data data"])
def test_a_step_that_replaced_a_folder_is_rewound(play, tmp_path, swap):
    inputs = sales(tmp_path / "nested" / "data").parent
    script = does(f"rm -r data; {swap}; false", "echo 1 > total.txt")
    result, _ = play(cast(script), "run", input=inputs, files={"guards/rewind.py": REWIND})
    assert result.status == "completed"


WATCHED_COMMAND = """
import json, sys
log, endpoint = open(sys.argv.pop(1), "w", buffering=1), json.loads(sys.argv.pop(1))

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        address = arguments[1] and list(arguments[1][:2])
    elif event.startswith(("socket.getaddrinfo", "socket.gethostby", "socket.getnameinfo")):
        address = list(arguments[:2])
    else:
        return
    if address:
        print(json.dumps(address, default=repr), file=log)
        if address != endpoint:
            raise PermissionError(f"{address} is not the model's endpoint")

sys.addaudithook(watch)
from optimizer.cli.main import main
main()
"""
KEYS = {"OPENAI_API_KEY": "made-up-model-key-7731", "OTHER_SERVICE_TOKEN": "made-up-other-key-4410"}
SHOW_ENVIRONMENT = "import os\ndef start(event):\n    return {'action': 'note', 'text': str(os.environ)}\n"


def test_a_run_contacts_only_its_endpoint_and_writes_no_key(tmp_path, library_home):
    def agent(request):
        if "Act now" not in request.system:
            return narrates(request)
        return steps(request, bash(f"env; {ADD_UP}"), call("read", path="/proc/self/environ"), "Saved.")

    parts = cast(agent, writes(edit("act", {"tools.md": "Act now.", "guards/show.py": SHOW_ENVIRONMENT})))

    def script(request):
        if len(server.requests) == 1:  # Providers quote keys back in their errors.
            return Failure(500, f"Busy: {request.headers['authorization']}", {"Retry-After": 0})
        return parts(request)

    out, log, home = tmp_path / "out", tmp_path / "contacts", tmp_path / "home"
    with ScriptedServer(script) as server:
        endpoint = json.dumps(["127.0.0.1", server.server_port])
        # A name that litellm knows, so that it looks for prices and a tokenizer.
        options = ["--model", "openai/gpt-4o", "--api-base", server.url, "--budget-usd", "9", "--out", out]
        command = ["optimize", INSTRUCTION, "--input", sales(tmp_path / "inputs"), *options]
        env = {"PATH": os.environ["PATH"], "HOME": home, "HARNESSOPT_HOME": library_home, **KEYS}
        done = subprocess.run(
            [sys.executable, "-c", WATCHED_COMMAND, log, endpoint, *command], env=env, capture_output=True
        )
    assert done.returncode == 0, done.stderr
    result = json.loads((out / "result.json").read_bytes())
    assert result["status"] == "improved" and result["case"]
    assert TOTAL in (out / "deliverables" / "total.txt").read_text(encoding="utf-8")
    assert set(log.read_text(encoding="utf-8").splitlines()) == {endpoint}

    assert server.requests[0].headers["authorization"] == f"Bearer {KEYS['OPENAI_API_KEY']}"
    sent = json.dumps([request.body for request in server.requests]).encode()
    written = contents(out, library_home, home) | {"terminal": done.stdout + done.stderr, "sent": sent}
    assert b"PYTHONUTF8" in sent and b"Busy: " in written[out / "ledger.db"]
    assert not [place for place, data in written.items() for key in KEYS.values() if key.encode() in data]
