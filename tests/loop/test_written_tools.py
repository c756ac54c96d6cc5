"""A strong editor writes a tool from several instances, and mends it."""

from months import delivered, on_months, total
from scenes import CAPABLE, NOTES, cast, edit, is_editor, prefers
from scripted import Reply, call, steps

TOOL = '''"""Adds up a column."""
import csv
def main(column: str = "amount") -> str:
    rows = list(csv.DictReader(open("sales.csv")))
    {}
    total = sum(float(row[column]) if column == "amount" else 1 for row in rows)
    open("total.txt", "w").write("%.2f" % total)
    return "Saved."
'''
REFUSES = 'assert rows[0]["client"] != "Client{}x", "unknown client"'


def tool(name, check="pass", calls=""):
    narrowed = 'only = ["add"]\nfinal = ["add"]\n'
    files = edit(name, {"scripts/add.py": TOOL.format(check), "tools.toml": narrowed}, scope="domain")
    files[f"edits/{name}/edit.toml"] += f"calls = {{ {calls} }}\n"
    return files


def in_turn(*edits):
    """An editor that writes the next edit each time that it is started."""
    waiting = list(edits)

    def editor(request):
        files = (waiting.pop(0) if waiting and not request.turn else {}) | {"edits/notes.toml": NOTES}
        writes = [("write", {"path": path, "content": text}) for path, text in files.items()]
        return steps(request, Reply(calls=writes), "Written.")

    return editor


def calling(**arguments):
    return lambda request: call("add", **arguments) if "general_tools" in request.tools else "I cannot."


def briefs(server):
    return [request.prompt for request in server.requests if is_editor(request) and not request.turn]


def test_the_editor_has_every_example_but_the_held_out_one(tmp_path):
    batch, server = on_months(tmp_path, cast(calling(), in_turn(tool("add", calls='"." = "add"'))), **CAPABLE)

    [workshop] = batch.out.glob("editor/*/workshop")
    assert sorted(str(path.parent.relative_to(workshop)) for path in workshop.rglob("sales.csv")) == [
        "inputs",
        "others/0002/inputs",
        "others/0003/inputs",
    ]
    assert batch.holdout.deploy and delivered(batch.tasks[3]) == [total(4)]
    assert not any(request.schema == "Review" for request in server.requests)


def test_a_tool_that_fails_its_authors_own_call_goes_back_before_any_probe(tmp_path):
    broken = tool("add", REFUSES.format(2), calls='"others/0002" = "add --column amount"')
    batch, server = on_months(tmp_path, cast(calling(), in_turn(broken, tool("add"))), **CAPABLE)

    assert "`add --column amount` fails on others/0002: AssertionError: unknown client" in briefs(server)[1]
    assert [rollout.stage for rollout in batch.rollouts].count("probe") == 3 and batch.holdout.deploy


def test_the_editor_is_told_when_the_agent_calls_its_tool_wrongly(tmp_path):
    editor = in_turn(tool("add", calls='"." = "add --column amount"'))
    _, server = on_months(tmp_path, cast(calling(column="client"), editor), **CAPABLE)
    assert "The agent gave {'column': 'client'}, and `add --column amount` makes" in briefs(server)[1]


def test_a_mend_that_breaks_another_instance_is_rejected_and_shown_to_the_editor(tmp_path):
    first = 'assert rows[0]["client"] == "Client1x", "unknown client"'
    editor = in_turn(tool("first", first), tool("trade", REFUSES.format(1)), tool("whole"))
    batch, server = on_months(tmp_path, cast(calling(), editor, judge=prefers()), **CAPABLE)

    assert "refused this input: AssertionError: unknown client" in briefs(server)[1]
    assert "trade (hurt):  It helped on 2 of 3 instances, and hurt on 1." in briefs(server)[2]
    assert (batch.out / "editor/propose-r3/workshop/rejected/trade/scripts/add.py").is_file()
    assert batch.adopted == ("first", "whole")
    assert [delivered(task) for task in batch.tasks] == [[total(number)] for number in (1, 2, 3, 4)]
