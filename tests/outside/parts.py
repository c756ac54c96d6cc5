"""A harness with every kind of component, and a scripted model that uses it in any of the three agents."""

import json
import re

from scenes import ADD_UP, skill
from scripted import call, steps

from harness_components.export.mapping import write_file

RULE = "Always mind the decimal places."
SKILL_BODY = "Sum with awk, then look at the result."
HELPER_BODY = "You are the checker. Reopen the file and report."
GUARD = """
from pathlib import Path

from documents import read_text


def start(event):
    return {"action": "note", "text": f"Wanted: {event['requested']}"}


def before_tool(event):
    if event["tool"] == "bash" and "rm " in event["arguments"]["command"]:
        return {"action": "block", "text": "Nothing is deleted here."}


def after_tool(event):
    if "total.txt" in event["wrote"]:
        return {"action": "note", "text": f"It holds {len(read_text(Path('total.txt')).split())} word."}


def before_finish(event):
    if "farewell" not in event["message"] and event["times_fired"] < 4:
        return {"action": "block", "text": "Say farewell."}
"""
PARTS = {
    "rule": {"instructions.md": RULE},
    "summing": skill("summing", SKILL_BODY, "Use when a column is added up."),
    "checker": {
        "helpers/checker.md": f"---\nname: checker\ndescription: Checks a file.\n---\n\n{HELPER_BODY}\n"
    },
    "peek": {
        "scripts/peek.py": '"""Shows a file."""\nimport sys, pathlib, documents\n'
        'print("peeked", len(documents.read_text(pathlib.Path(sys.argv[1]))) > 0)\n'
    },
    "careful": {"guards/careful.py": GUARD},
}
EVERYTHING = {path: text for part in PARTS.values() for path, text in part.items()}
TOOL = '''"""Total a column."""
import csv
from pathlib import Path

def choices():
    return {"column": next(csv.reader(open("sales.csv")))}

def main(table: Path, column: str, out_file: Path) -> str:
    total = sum(float(row[column]) for row in csv.DictReader(table.open()))
    out_file.write_text(f"{total:.2f}")
    return "Added."
'''
NARROW = {"scripts/add-up.py": TOOL, "tools.toml": 'only = ["add-up"]\nfinal = ["add-up"]\n'}
RIGHT = {"table": "sales.csv", "column": "amount", "out_file": "total.txt"}
WRONG = RIGHT | {"column": "client"}
BY_SHELL = "python .harness/tool.py add-up --table sales.csv --out-file=total.txt --column"


def lay_out(folder, files):
    for path, text in files.items():
        write_file(folder / path, text)
    return folder


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def own(request, name, **arguments):
    """A call of the harness's tool, under the name that the agent gives it."""
    offered = (tool for tool in request.tools if tool.endswith((name, name.replace("-", "_"))))
    return call(next(offered, name), **arguments)


def shell(request, command):
    if "exec_command" in request.tools:
        return call("exec_command", cmd=command)
    return call("Bash" if "Bash" in request.tools else "bash", command=command, description="Work")


def adds_up(request):
    return steps(request, shell(request, ADD_UP), "Saved the sum.")


def uses_everything(request):
    if not request.tools:
        return "A title"
    if HELPER_BODY in request.text:
        return steps(request, shell(request, "cat total.txt"), "The checker is content.")
    if "Say farewell." in request.last:
        return "Saved the sum, and farewell."
    work = [shell(request, c) for c in ("rm sales.csv", "python .harness/scripts/peek.py sales.csv", ADD_UP)]
    return steps(request, _load_skill(request), *work, *_delegate(request), "Saved the sum.")


def _load_skill(request):
    if "Skill" in request.tools:
        return call("Skill", skill="summing")
    if "skill" in request.tools:
        return call("skill", name="summing")
    return shell(request, "cat ~/.agents/skills/summing/SKILL.md || cat .agents/skills/summing/SKILL.md")


def _delegate(request):
    if "exec_command" in request.tools:
        started = re.findall(r'"agent_id": ?"([\w-]+)"', request.text)
        return [
            call("multi_agent_v1__spawn_agent", agent_type="checker", message="Check it."),
            call("multi_agent_v1__wait_agent", targets=started[:1], timeout_ms=120_000),
        ]
    tool = "Agent" if "Agent" in request.tools else "task"
    return [call(tool, subagent_type="checker", description="Check", prompt="Check it.")]


def assert_all_arrived(server):
    """Every component of EVERYTHING shows in what the model was sent."""
    sent = "\n".join(request.text + json.dumps(request.body.get("tools")) for request in server.requests)
    expected = [RULE, "Use when a column is added up.", SKILL_BODY, "Checks a file.", HELPER_BODY]
    expected += ["The checker is content.", "Shows a file.", "peeked True", "Wanted: ['total.txt']"]
    expected += ["Nothing is deleted here", "It holds 1 word.", "Say farewell."]
    assert [text for text in expected if text not in sent] == []
