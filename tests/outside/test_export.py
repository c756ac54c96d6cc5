import json
import os
import subprocess
import tomllib

import pytest
from click.testing import CliRunner
from outside.parts import EVERYTHING, HELPER_BODY, PARTS, RULE, contents, lay_out
from scenes import sales, skill

from harness_components.edit import Edit, apply
from harness_components.export.targets import TARGETS
from harness_components.harness import Harness
from harness_components.load import base, load, stock
from optimizer import export
from optimizer.cli.main import cli
from optimizer.errors import UsageError

OWN_HOOK = {"matcher": "Edit", "hooks": [{"type": "command", "command": "make lint"}]}


@pytest.mark.parametrize("to", TARGETS)
def test_a_second_export_changes_nothing_and_the_project_reads_back(put, to, tmp_path):
    files = {**EVERYTHING, "memory.md": "Sums were off once.\n"}
    put(files, to)
    first = contents(tmp_path)
    assert (put(files, to).written, contents(tmp_path)) == ([], first)
    assert {p: t.strip() for p, t in load(tmp_path).files.items()} == {p: t.strip() for p, t in files.items()}
    assert export(tmp_path, to=to, into=tmp_path).written == []


@pytest.mark.parametrize("page", [b"# Ours\n\nUse tabs.\n", b"\xef\xbb\xbf# Ours\r\n\r\nUse tabs.\r\n"])
def test_the_users_text_and_settings_stay_and_a_smaller_harness_takes_ours_out(put, page, tmp_path):
    settings = json.dumps({"model": "opus", "hooks": {"PostToolUse": [OWN_HOOK]}}, indent=4) + "\n"
    lay_out(tmp_path, {".claude/settings.json": settings})
    (tmp_path / "CLAUDE.md").write_bytes(page)
    before = contents(tmp_path)

    put(EVERYTHING)
    after = contents(tmp_path)
    assert after["CLAUDE.md"].startswith(page)
    hooks = json.loads(after[".claude/settings.json"])["hooks"]
    assert (hooks["PostToolUse"][0], len(hooks["PostToolUse"])) == (OWN_HOOK, 2)

    result = put(base().files)
    assert contents(tmp_path) == before
    assert not (tmp_path / ".harness").exists()
    assert "nothing but the built-in base" in result.notes[0]


def test_the_base_harness_is_left_out(put, tmp_path):
    put(apply(base(), [Edit(name="rule", files={"tools.md": RULE})]).files)
    page = (tmp_path / "CLAUDE.md").read_text(encoding="utf-8")
    assert [line for line in page.splitlines() if line and not line.startswith("<!--")] == [RULE]


@pytest.mark.parametrize("to", ["claude", "opencode"])
def test_a_projects_own_harness_goes_back_without_repeats(put, to, tmp_path):
    own = {
        "AGENTS.md": "# Ours\n\nUse tabs.\n\n```sh\nmake\n\nmake test\n```\n",
        "CLAUDE.md": "@AGENTS.md\n",
        ".claude/skills/deploy/SKILL.md": "---\ndescription: Deploys.\nallowed-tools: Bash\n---\nRun make.\n",
        f".{to}/agents/critic.md": "---\ndescription: Finds fault.\nmodel: haiku\n---\nBe harsh.\n",
        "scripts/build.py": "print('no part of the harness')\n",
    }
    harness = load(lay_out(tmp_path, own))
    assert sorted(harness.files) == ["helpers/critic.md", "instructions.md", "skills/deploy/SKILL.md"]
    assert harness.files["instructions.md"] == own["AGENTS.md"]

    result = put(apply(harness, [Edit(name="rule", files=PARTS["rule"])]).files, to)
    assert (result.written, result.kept) == ([TARGETS[to].instructions], [])
    assert [line for line in result.diff.splitlines() if line[:1] == "+" and line[1:2].isalpha()] == [
        f"+{RULE}"
    ]


def test_a_first_page_for_claude_code_does_not_hide_the_projects_own(put, tmp_path):
    own = {"instructions.md": "Use tabs.\n"}
    lay_out(tmp_path, {"AGENTS.md": own["instructions.md"]})
    assert put(own).written == []
    put(own | {"tools.md": RULE})
    page = (tmp_path / "CLAUDE.md").read_text(encoding="utf-8")
    assert [line for line in page.splitlines() if line and line[0] != "<"] == ["@AGENTS.md", RULE]
    assert put(own | {"tools.md": RULE}).written == []


def test_a_file_that_the_user_wrote_or_changed_is_kept_unless_told(put, tmp_path):
    path = ".claude/skills/summing/SKILL.md"
    put(PARTS["summing"])
    mine = skill("summing", "My way.")["skills/summing/SKILL.md"]
    lay_out(tmp_path, {path: mine})
    assert put(PARTS["summing"]).kept == [path]
    assert put(PARTS["rule"]).removed == []
    assert (tmp_path / path).read_text(encoding="utf-8") == mine
    assert path in put(PARTS["summing"], overwrite=True).written


def test_a_skill_that_two_agents_share_stays_while_one_has_it(put):
    put(PARTS["summing"], "codex")
    put(PARTS["summing"], "opencode")
    assert put(PARTS["rule"], "codex").removed == []
    assert ".agents/skills/summing/SKILL.md" in put(PARTS["rule"], "opencode").removed


def test_any_text_survives_in_a_codex_helper(put, tmp_path):
    body = f'{HELPER_BODY}\n"""\\ é 🙂\tmodel = "x"'
    put({"helpers/checker.md": f"---\ndescription: 'a: b'\n---\n{body}"}, "codex")
    helper = tomllib.loads((tmp_path / ".codex/agents/checker.toml").read_text(encoding="utf-8"))
    assert helper == {"name": "checker", "description": "a: b", "developer_instructions": body}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({".claude/settings.json": "{ // mine\n}"}, r"settings.json: it is not valid JSON"),
        ({".claude/settings.json": '{"hooks": []}'}, r'settings.json: its "hooks" must'),
        ({"CLAUDE.md": "<!-- harnessopt:begin v1 -->\nMine.\n"}, r"CLAUDE.md: it must hold one"),
        ({".harness/export.json": '{"version": 2}'}, "newer harnessopt"),
    ],
)
def test_a_project_that_cannot_take_the_export_is_left_untouched(put, files, message, tmp_path):
    before = contents(lay_out(tmp_path, files))
    with pytest.raises(UsageError, match=message):
        put(EVERYTHING)
    assert contents(tmp_path) == before


def test_a_link_is_followed_only_inside_the_project(put, tmp_path, tmp_path_factory):
    lay_out(tmp_path, {"AGENTS.md": "Use tabs.\n"})
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    put(PARTS["rule"])
    assert (tmp_path / "CLAUDE.md").is_symlink()
    assert RULE in (tmp_path / "AGENTS.md").read_text(encoding="utf-8")
    (tmp_path / ".claude").symlink_to(tmp_path_factory.mktemp("elsewhere"))
    with pytest.raises(UsageError, match="leads out of"):
        put(EVERYTHING)


def test_the_command_shows_the_diff_and_the_code_and_a_dry_run_writes_nothing(tmp_path):
    lay_out(tmp_path / "run/harness", {**EVERYTHING, "memory.md": "Hid\x1b[2Kden"})
    lay_out(tmp_path / "run", {"result.json": "{}"})
    arguments = [
        "export",
        str(tmp_path / "run"),
        "--to",
        "opencode",
        "--into",
        str(tmp_path / "p"),
        "--dry-run",
    ]
    shown = CliRunner().invoke(cli, arguments).output
    for text in (
        f"+{RULE}",
        "\n  .harness/guards/careful.py",
        "\n  .opencode/plugins/",
        "openpyxl",
        r"Hid\x1b",
    ):
        assert text in shown
    listed = json.loads(CliRunner().invoke(cli, [*arguments, "--json"]).output)
    assert {".harness/scripts/peek.py", ".harness/hook/__main__.py"} < set(listed["executables"])
    assert not (tmp_path / "p").exists()


def test_stock_scripts_and_guards_work_without_harnessopt(put, tmp_path, users_python):
    put({**apply(Harness(), stock()).files, "tools.md": "python -m documents in/sales.csv"}, output="big.csv")
    lay_out(sales(tmp_path / "in"), {"draft.txt": "The sum is 99,123.45."})
    env = {"PATH": f"{users_python.parent}{os.pathsep}/usr/bin:/bin", "HOME": str(tmp_path / "home")}

    def sh(command, folder=tmp_path, stdin=""):
        done = subprocess.run(
            ["sh", "-c", command], cwd=folder, env=env, input=stdin, text=True, capture_output=True
        )
        return done.stdout + done.stderr

    assert "No module named 'optimizer'" in sh("python -c 'import optimizer'")
    assert "99,123.45" in sh("python .harness/scripts/trace_figures.py in/draft.txt in/sales.csv")
    assert "Halvorsen" in sh(load(tmp_path).files["tools.md"])
    settings = json.loads((tmp_path / ".claude/settings.json").read_text(encoding="utf-8"))

    def hook(name, **fields):
        event = json.dumps({"hook_event_name": name, "session_id": "s", **fields})
        said = json.loads(sh(settings["hooks"][name][0]["hooks"][0]["command"], tmp_path / "in", event))
        assert "systemMessage" not in said
        return said["hookSpecificOutput"]["additionalContext"]

    opening = hook("UserPromptSubmit", prompt="From sales.csv, save the big clients.")
    assert "Halvorsen" in opening and 'result.to_csv("big.csv"' in opening
    lay_out(tmp_path, {"big.csv": "client,sum\n"})
    written = hook("PostToolUse", tool_name="Bash", tool_input={"command": "make"}, tool_response="")
    assert "big.csv has a header and no rows" in written


def test_a_lived_in_project_loads_and_goes_back_unchanged(tmp_path, tmp_path_factory, caplog):
    own = {
        ".claude/CLAUDE.md": "Use tabs.\n",
        ".claude/settings.json": '{"hooks": {"Stop": []}, "env": {"A": "1"}}',
        ".claude/agents/critic.md": '---\ndescription: Use it. Example: user: "Look"\n---\nBe harsh.\n',
        ".claude/skills/fix/SKILL.md": "---\nname: fix\ndescription: Fixes.\nhint: [a] [b]\n---\nFix.\n",
        ".claude/skills/Old_One/SKILL.md": "---\ndescription: Old.\n---\nOld.\n",
        "tools.md": "A page about our tools.\n",
        "scripts/build.py": "print('no part of the harness')\n",
    }
    lay_out(tmp_path, own)
    shared = lay_out(tmp_path_factory.mktemp("shared"), skill("linked", "From elsewhere."))
    (tmp_path / ".claude/skills/linked").symlink_to(shared / "skills/linked")

    harness = load(tmp_path)
    skills = ["skills/fix/SKILL.md", "skills/linked/SKILL.md"]
    assert sorted(harness.files) == ["helpers/critic.md", "instructions.md", *skills]
    assert 'Use it. Example: user: "Look"' in harness.files["helpers/critic.md"]
    assert "Old_One/SKILL.md is left out" in caplog.text
    result = export(tmp_path, to="claude", into=tmp_path)
    assert (result.written, result.removed, result.kept) == ([], [], [])


@pytest.mark.parametrize(
    ("to", "path", "mine", "new"),
    [
        (
            "claude",
            ".claude/agents/critic.md",
            "---\nname: critic\ndescription: >\n  Finds\n  fault.\ntools: Read # only\n---\nBe harsh.\n",
            '---\nname: critic\ndescription: "Checks: all."\ntools: Read # only\n---\n\nBe \\fair.\n',
        ),
        (
            "codex",
            ".codex/agents/critic.toml",
            'description = "F"\ndeveloper_instructions = """\nBe "harsh".\n"""\nsandbox_mode = "read-only"\n',
            'description = "Checks: all."\ndeveloper_instructions = "Be \\\\fair."\n'
            'sandbox_mode = "read-only"\n',
        ),
    ],
)
def test_an_overwritten_helper_keeps_its_settings(put, tmp_path, to, path, mine, new):
    lay_out(tmp_path, {path: mine})
    files = {"helpers/critic.md": "---\ndescription: 'Checks: all.'\n---\nBe \\fair."}
    put(files, to, overwrite=True)
    assert (tmp_path / path).read_text(encoding="utf-8") == new
    assert put(files, to).kept == []
