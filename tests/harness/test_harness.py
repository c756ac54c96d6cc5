from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import skill

from harness_components import skills
from harness_components.edit import Edit, apply, conflicts
from harness_components.harness import ALWAYS_ON, Harness, HarnessError
from harness_components.load import base, load, stock
from harness_components.validate import problems
from optimizer.trajectory.types import SignalKind


def test_a_harness_survives_the_disk_as_windows_saves_it(tmp_path):
    harness = apply(base(), stock())
    harness.write(tmp_path)
    for path in harness.files:
        (tmp_path / path).write_bytes(harness.files[path].replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "README.md").write_text("Not a component.")
    assert load(tmp_path).hash == harness.hash != base().hash


def save(folder, files):
    for name, text in {"memory.md": "Take care.", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_a_skill_keeps_its_files_and_loses_only_litter(tmp_path):
    kept = skill("a", "x") | {f"skills/a/{n}": "x" for n in ("Q&A (2).md", "re\u0301gles.md", "नियम.md")}
    litter = ("scripts/a.py~", "scripts/__pycache__/a.pyc", "skills/a/Thumbs.db", "guards/.DS_Store")
    others = ("README.md", "notes.md", "tools/build.sh", "rollouts/x")
    assert set(load(save(tmp_path, kept | dict.fromkeys(litter + others, "x"))).files) == {*kept, "memory.md"}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("guardrail.md", "rename it to guardrails.md"),
        ("instructions.md.txt", "rename it to instructions.md"),
        ("skill/a/SKILL.md", "rename it to skills"),
        ("scripts/lib/a.py", "scripts/lib/a.py: not a component"),
    ],
)
def test_a_misplaced_component_is_not_lost_in_silence(tmp_path, name, message):
    with pytest.raises(HarnessError, match=message):
        load(save(tmp_path, {name: "x"}))


def test_diff():
    edited = apply(base(), [Edit(name="e", files={"memory.md": "New.", "guardrails.md": None})])
    assert "+New." in base().diff(edited) and "-Take facts" in base().diff(edited)
    assert base().diff(base()) == ""


@pytest.mark.parametrize(
    "path", ["../x.md", "/etc/x", "skills/../../x", "skills/a/../../../x", "scripts/a.sh", "a.md"]
)
def test_paths_stay_inside_the_harness(path):
    with pytest.raises(HarnessError, match="not the path"):
        apply(base(), [Edit(name="e", files={path: "x"})])


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"skills/a/SKILL.md": "No header."}, "YAML header"),
        ({"skills/a/SKILL.md": "---\nname: a\ndescription: x: y: z\n---\n"}, "not valid YAML"),
        (skill("Bad_Name", "x"), "single hyphens"),
        (skill("a", "x", "d" * 1025), "1,024"),
        ({"skills/a/notes.md": "x"}, "no skills/a/SKILL.md"),
        ({"scripts/a.py": "def ("}, "does not compile"),
        ({"scripts/a.py": "x = " + "-" * 100_000 + "1"}, "does not compile"),
        ({f"helpers/{'a' * 300}.md": "x"}, "255 bytes"),
        (skill("a", "x") | {"skills/a/b": "x", "skills/a/b/c.md": "x"}, "both a file and a folder"),
        ({"guards/a.py": "x = 1"}, "must define"),
        ({"memory.md": "word " * 2000}, "always-on text"),
    ],
)
def test_validation_names_the_rule(files, problem):
    [found] = problems(Harness(files=files), context_window=8192)
    assert problem in found


def test_the_stock_is_valid_together_and_covers_the_known_faults():
    assert not conflicts(stock()) and not problems(apply(base(), stock()), context_window=8192)
    covered = {kind for edit in stock() for kind in edit.signals}
    assert set(SignalKind.__args__) - covered == {
        "context_overflow",
        "own_tool_failed",
        "uncalculated_formula",
    }


paths = st.sampled_from([*ALWAYS_ON, "scripts/a.py", "scripts/b.py", "helpers/h.md"])
texts = st.uuids().map(lambda value: f"# {value}\n")
edits = st.builds(Edit, name=st.just("e"), files=st.dictionaries(paths, texts, min_size=1))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(edits, edits)
def test_edits_repeat_undo_and_merge(first, second):
    assert apply(base(), [first, first]) == apply(base(), [first])
    assert apply(base(), [first, first.undone()]) == base()
    merged = apply(base(), [first, second])
    intact = all(text in merged.files[path] for edit in (first, second) for path, text in edit.files.items())
    assert intact == (not conflicts([first, second]))


# So few words that one rule often stands inside another.
rules = st.lists(st.sampled_from(["Never", "round", "up."]), min_size=1, max_size=3).map(" ".join)


@settings(derandomize=True, database=None, max_examples=100, deadline=None)
@given(st.lists(rules, min_size=1, max_size=5, unique=True), st.data())
def test_merged_rules_all_stand_and_each_comes_out_alone(all_rules, data):
    edits = [Edit(name="e", files={"memory.md": rule}) for rule in all_rules]
    merged = apply(Harness(), edits)
    assert merged.files["memory.md"] == "\n\n".join(all_rules) + "\n"
    dropped = data.draw(st.sampled_from(edits))
    assert apply(merged, [dropped.undone()]) == apply(Harness(), [e for e in edits if e != dropped])


pages = st.sampled_from(ALWAYS_ON[:2])
any_edits = st.builds(
    Edit,
    name=st.just("e"),
    files=st.dictionaries(pages, rules | st.none()),
    removes=st.dictionaries(pages, rules, max_size=1),
)


@settings(derandomize=True, database=None, max_examples=100, deadline=None)
@given(st.lists(any_edits, max_size=5))
def test_edits_that_apply_leave_a_valid_harness(some):
    merged = base()
    for edit in some:
        with suppress(HarnessError):
            merged = apply(merged, [edit])
    assert not problems(merged)
    assert all(text.strip() for text in merged.files.values())


header_text = st.lists(st.sampled_from([*"a:#'\"\n -é", "---", "no", "1.0"]), max_size=8).map("".join)


@settings(derandomize=True, database=None, max_examples=100, deadline=None)
@given(header_text, header_text)
def test_a_composed_skill_parses_to_what_went_in(description, body):
    described = skills.parse(skills.compose("a", description, body))
    assert described == skills.Described("a", description.strip(), body.strip())


def test_a_line_comes_out_of_a_script_without_moving_the_next():
    script = Harness(files={"scripts/a.py": "for n in range(3):\n    a(n)\n    b(n)\n    c(n)\n"})
    edited = apply(script, [Edit(name="e", removes={"scripts/a.py": "b(n)"})])
    assert edited.files["scripts/a.py"] == "for n in range(3):\n    a(n)\n    c(n)\n"
