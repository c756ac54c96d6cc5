"""Typed tools in an export: the server, and its place among the user's own settings."""

import json
import os
import subprocess
import tomllib

import pytest
from outside.parts import BY_SHELL, NARROW, PARTS, RIGHT, TOOL, WRONG, contents, lay_out
from scenes import TOTAL, sales

from harness_components.export.targets import TARGETS
from harness_components.load import load
from optimizer.errors import UsageError

MINE = {
    "claude": json.dumps({"mcpServers": {"db": {"command": "db"}}}, indent=4) + "\n",
    "codex": '# Mine\nmodel = "m"\n\n[mcp_servers.db]\ncommand = "db" # local\n',
}


@pytest.mark.parametrize("to", TARGETS)
def test_tools_read_back_and_go_when_the_harness_has_none(put, to, tmp_path):
    put(PARTS["rule"], to)
    before = contents(tmp_path)
    files = NARROW | PARTS["rule"]
    assert "give --output" in put(files, to).notes[-1]
    assert put(files, to).written == []
    assert {p: t.strip() for p, t in load(tmp_path).files.items()} == {p: t.strip() for p, t in files.items()}
    put(PARTS["rule"], to)
    assert contents(tmp_path) == before


def test_an_export_names_a_tools_libraries_and_runs_none_of_it(put, tmp_path):
    marker = tmp_path / "ran"
    result = put({"scripts/add-up.py": f"{TOOL}\nopen({str(marker)!r}, 'w')\nimport pandas, documents\n"})
    assert "pandas" in result.libraries and (tmp_path / ".harness/scripts/documents").is_dir()
    assert {".harness/scripts/add-up.py", ".harness/tool_server.py"} < set(result.executables)
    assert not marker.exists()


@pytest.mark.parametrize("to", MINE)
def test_the_users_servers_stay(put, to, tmp_path):
    path, read = TARGETS[to].servers, json.loads if to == "claude" else tomllib.loads
    before = contents(lay_out(tmp_path, {path: MINE[to]}))
    put(NARROW, to)
    servers = list(read((tmp_path / path).read_text(encoding="utf-8")).values())[-1]
    assert (list(servers), servers["db"]) == (["db", "harnessopt"], {"command": "db"})
    put(PARTS["rule"], to)
    assert contents(tmp_path)[path] == before[path]


def test_what_codex_adds_to_its_settings_later_is_not_lost(put, tmp_path):
    put(NARROW, "codex")
    file, later = tmp_path / ".codex/config.toml", '\n# Mine\n[mcp_servers.db]\ncommand = "db"\n'
    approval = '\n[mcp_servers.harnessopt.tools.add-up]\napproval_mode = "approve"\n'
    file.write_text(file.read_text(encoding="utf-8") + approval + later, encoding="utf-8")
    assert put(NARROW, "codex").written == []
    put(PARTS["rule"], "codex")
    assert file.read_text(encoding="utf-8") == later


@pytest.mark.parametrize(
    ("to", "text", "message"),
    [
        ("claude", "{ // mine\n}", "not valid JSON"),
        ("claude", '{"mcpServers": []}', "must map names"),
        ("claude", '{"mcpServers": {"harnessopt": {"command": "mine"}}}', "named harnessopt already"),
        ("codex", "model = ", "not valid TOML"),
        ("codex", '[mcp_servers.harnessopt]\ncommand = "mine"\n', "named harnessopt already"),
        ("codex", 'mcp_servers = {db = {command = "db"}}\n', "a table of its own"),
    ],
)
def test_settings_that_cannot_take_the_server_are_left_untouched(put, to, text, message, tmp_path):
    before = contents(lay_out(tmp_path, {TARGETS[to].servers: text}))
    with pytest.raises(UsageError, match=message):
        put(NARROW, to)
    assert contents(tmp_path) == before
    assert put(PARTS["rule"], to).written == [TARGETS[to].instructions]


@pytest.fixture
def start(users_python):
    def start(argv, folder, stdin=""):
        env = {"PATH": f"{users_python.parent}{os.pathsep}/usr/bin:/bin"}
        done = subprocess.run(argv, cwd=folder, env=env, input=stdin, text=True, stdout=subprocess.PIPE)
        return done.stdout

    return start


def test_a_tool_works_from_a_shell_without_harnessopt(put, start, tmp_path):
    put(NARROW)
    (sales(tmp_path / "in") / "sales.csv").rename(tmp_path / "sales.csv")
    assert start(["sh", "-c", f"{BY_SHELL} amount"], tmp_path) == "Added.\n"
    assert (tmp_path / "total.txt").read_text(encoding="utf-8") == TOTAL


def test_the_server_works_in_the_folder_where_the_agent_started(put, start, tmp_path):
    put(NARROW)
    entry = json.loads((tmp_path / ".mcp.json").read_bytes())["mcpServers"]["harnessopt"]
    calls = [("add-up", WRONG), ("scripts/add-up.py", RIGHT), ("add-up", RIGHT)]
    asked = [
        {"method": "notifications/initialized"},
        {"id": 0, "method": "resources/list"},
        {"id": 1, "method": "tools/list"},
        *({"id": 2, "method": "tools/call", "params": {"name": n, "arguments": a}} for n, a in calls),
    ]
    said = start(
        [entry["command"], *entry["args"]], sales(tmp_path / "may"), "\n".join(map(json.dumps, asked))
    )
    unknown, listing, *results = map(json.loads, said.splitlines())

    assert unknown["error"]["code"] == -32601
    [tool] = listing["result"]["tools"]
    assert (tool["name"], tool["inputSchema"]["required"]) == ("add-up", list(RIGHT))
    assert [each["result"]["isError"] for each in results] == [True, True, False]
    assert "ValueError" in results[0]["result"]["content"][0]["text"]
    assert (tmp_path / "may/total.txt").read_text(encoding="utf-8") == TOTAL
