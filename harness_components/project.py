"""The harness that a project has already: AGENTS.md or CLAUDE.md, skills, helpers, and an earlier export."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from harness_components import skills
from harness_components.export import always_on
from harness_components.export.helpers import described, with_valid_header
from harness_components.export.mapping import blaming
from harness_components.harness import TOOLSET, Harness, HarnessError, kind_of
from harness_components.text_files import read_text
from harness_components.validate import problems

PAGES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
_SKILLS = tuple(f"{folder}/skills/*/SKILL.md" for folder in (".agents", ".claude", ".codex", ".opencode"))
_HELPERS = (".claude/agents/*.md", ".codex/agents/*.toml", ".opencode/agents/*.md", ".opencode/agent/*.md")
_CODE = (".harness/scripts/*.py", ".harness/guards/*.py", f".harness/{TOOLSET}")
_IMPORT = re.compile(r"^@(\S+)[ \t]*$", re.MULTILINE)
_log = logging.getLogger(__name__)


def is_project(path: Path) -> bool:
    return (path.is_file() and path.name in PAGES) or any(_found(path, (*PAGES, *_SKILLS, *_HELPERS)))


def read_project(path: Path) -> Harness:
    """`path` is the project, or its AGENTS.md or CLAUDE.md. Of two skills with one name, one is taken."""
    root, pages = (path.parent, [path]) if path.is_file() else (path, list(_found(path, PAGES)))
    files: dict[str, str] = {}
    for page in pages:
        with_imports = _imported(read_text(page), page, root)
        with blaming(page):
            own, exported = always_on.split(with_imports)
        for name, text in [("instructions.md", own), *exported.items()]:
            earlier = files.get(name, "")
            if new := always_on.without(text, earlier):
                files[name] = f"{earlier}\n{new}\n".lstrip("\n")
    for main in _found(root, _SKILLS):
        if f"skills/{main.parent.name}/SKILL.md" not in files:
            files |= _skill(main)
    for file in _found(root, _HELPERS):
        text = read_text(file)
        with blaming(file):
            helper = described(file.name, text)
        if helper.body:
            text = skills.compose(file.stem, helper.description, helper.body)
            files.setdefault(f"helpers/{file.stem}.md", text)
    files |= {file.relative_to(root / ".harness").as_posix(): read_text(file) for file in _found(root, _CODE)}
    return Harness(files=files)


def own_text(page: Path, root: Path) -> str:
    """What the user wrote in a page and in those that the agent reads with it, without any export."""
    pages = [page, root / ".claude/CLAUDE.md"] if page.name == "CLAUDE.md" else [page]
    return "\n\n".join(_own_text(each, root) for each in pages if each.is_file())


def _own_text(page: Path, root: Path, importers: tuple[Path, ...] = ()) -> str:
    text = read_text(page)
    with blaming(page):
        own = always_on.split(text)[0]
    return _imported(own, page, root, importers)


def _found(root: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    return (path for pattern in patterns for path in sorted(root.glob(pattern)) if path.is_file())


def _imported(text: str, page: Path, root: Path, importers: tuple[Path, ...] = ()) -> str:
    """Claude Code reads a line `@FILE` as that file's text. Only the project's own files are taken."""
    above = (*importers, page.resolve())

    def content(line: re.Match[str]) -> str:
        file = (page.parent / line[1]).resolve()
        if file in above or not file.is_file() or not file.is_relative_to(root.resolve()):
            return line[0]
        return _own_text(file, root, above)

    return _IMPORT.sub(content, text)


def _skill(main: Path) -> dict[str, str]:
    name, files = main.parent.name, {}
    for file in sorted(main.parent.rglob("*")):
        path = f"skills/{name}/{file.relative_to(main.parent).as_posix()}"
        if file != main and file.is_file() and kind_of(path) and file.suffix != ".pyc":
            try:
                files[path] = read_text(file)
            except HarnessError:
                _log.warning("%s is left out of the harness, which holds only UTF-8 text.", file)
    text = with_valid_header(read_text(main))
    with blaming(main):
        skill = skills.parse(text)
    # Claude Code lets a skill go without a name.
    text = text if skill.name == name else skills.compose(name, skill.description, skill.body)
    files[f"skills/{name}/SKILL.md"] = text
    if faults := problems(Harness(files=files)):
        _log.warning("%s is left out of the harness. %s.", main, faults[0])
        return {}
    return files
