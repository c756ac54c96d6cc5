"""Putting a harness to work in the user's own agent."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from pydantic import BaseModel

from harness_components.export import guards, mcp
from harness_components.export.changes import RECEIPT, Changes, plan
from harness_components.export.mapping import AgentFiles, agent_files
from harness_components.export.portable import libraries, needs_readers, portable
from harness_components.export.targets import CLAUDE, CODEX, OPENCODE, TARGETS, Target
from harness_components.harness import TOOLSET, Harness, HarnessError, kind_of
from harness_components.load import load
from harness_components.project import own_text
from harness_components.tools import own_first, typed_tools
from optimizer.errors import UsageError
from optimizer.sandbox.python import READERS
from optimizer.trajectory.expectations import Expectations

_CODEX_PAGE_BYTES = 32 * 1024
_CODE_SUFFIXES = (".py", ".js", ".mjs", ".ts", ".sh", ".rb", ".pl")


class Export(BaseModel, frozen=True):
    """Paths are relative to the project."""

    to: str
    into: Path
    dry_run: bool
    written: list[str]
    removed: list[str]
    kept: list[str]
    """The user's own files, which differ from the harness's and were left alone."""
    executables: list[str]
    """The written files that are code. It will run outside any sandbox."""
    libraries: list[str]
    """What that code needs installed."""
    diff: str
    """Of all but harnessopt's own hook, tool server and readers."""
    notes: list[str]


def export(
    harness: str | Path,
    *,
    to: str,
    into: str | Path,
    output: str | Sequence[str] = (),
    dry_run: bool = False,
    overwrite: bool = False,
) -> Export:
    """Write a harness, or the one in a run's folder, into a project as the files that its agent reads.

    `output` names the files that every task there must make, which guards get as `requested`.
    """
    source, project = Path(harness).expanduser(), Path(into).expanduser()
    if to not in TARGETS:
        raise UsageError(f"Cannot export to {to}. The agents are: {', '.join(TARGETS)}.")
    if project.exists() and not project.is_dir():
        raise UsageError(f"{project} is not a folder.")
    names = [PurePosixPath(name) for name in ([output] if isinstance(output, str) else output)]
    if any(name.is_absolute() or not name.parts or ".." in name.parts for name in names):
        raise UsageError("--output takes the path of a file inside the project, such as out/report.docx.")
    expected = Expectations(files=tuple(map(str, names)), wants_files=True if names else None)
    try:
        is_run = (source / "result.json").is_file() and (source / "harness").is_dir()
        loaded = portable(load(source / "harness" if is_run else source))
        return _export(loaded, TARGETS[to], project, expected, dry_run, overwrite)
    except HarnessError as error:
        raise UsageError(str(error)) from error
    except OSError as error:
        raise UsageError(f"Cannot export into {project}: {error}") from error


def _export(
    harness: Harness, target: Target, project: Path, expected: Expectations, dry_run: bool, overwrite: bool
) -> Export:
    tools = [mcp.listed(name, tool.description, tool.schema()) for name, tool in typed_tools(harness).items()]
    needs_hook = _needs_hook(harness, expected)
    support = {
        **(guards.hook_files(expected.for_guards()) if needs_hook else {}),
        **(mcp.server_files(tools) if tools else {}),
        **(_reader_files(harness) if needs_readers(harness) else {}),
    }
    code = {p: text for p, text in harness.files.items() if kind_of(p) in ("script", "guard") or p == TOOLSET}
    mapped = _agent_files(harness, target, project, guards.IN_PROJECT if needs_hook else None)
    whole = mapped.whole | {f".harness/{path}": text for path, text in (code | support).items()}
    changes = plan(project, target, AgentFiles(whole, mapped.shared), overwrite=overwrite)
    unlisted = {RECEIPT, *(f".harness/{path}" for path in support)}
    written = {path: text for path, text in sorted(changes.texts.items()) if text is not None}
    result = Export(
        to=target.name,
        into=project.absolute(),
        dry_run=dry_run,
        written=list(written),
        removed=sorted(changes.texts.keys() - written.keys()),
        kept=changes.kept,
        executables=[p for p, text in written.items() if p.endswith(_CODE_SUFFIXES) or text.startswith("#!")],
        libraries=libraries(whole),
        diff="\n".join(changes.diff(path) for path in sorted(changes.texts) if path not in unlisted),
        notes=_notes(harness, target, changes, expected),
    )
    if not dry_run:
        changes.make()
    return result


def _needs_hook(harness: Harness, expected: Expectations) -> bool:
    """Besides running guards, it holds tools back on a prompt that names one of the expected files."""
    return bool(harness.of_kind("guard") or (own_first(harness) and expected.files))


def _reader_files(harness: Harness) -> dict[str, str]:
    """Beside the scripts, where they and the guards find `documents` without harnessopt."""
    # The tables need pandas, which a project should have to install only if they are used.
    has_tables = any("tables" in text for path, text in harness.files.items() if path.endswith(".py"))
    paths = sorted(path for path in READERS.rglob("*.py") if has_tables or path.parent.name != "tables")
    return {
        f"scripts/{p.relative_to(READERS.parent).as_posix()}": p.read_text(encoding="utf-8") for p in paths
    }


def _agent_files(harness: Harness, target: Target, project: Path, hook_command: str | None) -> AgentFiles:
    """A first CLAUDE.md would hide the project's AGENTS.md from Claude Code, so it imports that."""
    page = target.page_read_in(project) if target is CLAUDE else target.instructions
    known = own_text(project / page, project)
    files = agent_files(harness, target, hook_command, known)
    would_hide = target is CLAUDE and page == "AGENTS.md" and known.strip()
    if would_hide and (block := files.shared[target.instructions]("")):
        files.shared[target.instructions] = lambda _: f"@{page}\n\n{block}"
    return files


def _notes(harness: Harness, target: Target, changes: Changes, expected: Expectations) -> list[str]:
    """What could keep the agent from using the export, without a word from the agent itself."""
    project, page = changes.project, changes.texts.get(target.instructions) or ""
    codex, new_page = target is CODEX, page and not (project / target.instructions).exists()
    conditions = {
        "The harness holds nothing but the built-in base, which is not exported.": not harness.files,
        "Codex runs the guards only after you trust the project and approve its hooks.": (
            codex and _needs_hook(harness, expected)
        ),
        "Codex offers the typed tools only after you trust the project.": codex and typed_tools(harness),
        "Claude Code offers the typed tools only after you approve the MCP server harnessopt.": (
            target is CLAUDE and typed_tools(harness)
        ),
        "The agent is told to try the harness's tools first. To hold other tools back, give --output.": (
            own_first(harness) and not expected.files
        ),
        "Codex shows skills by name alone unless you set features.omit_skill_descriptions = false.": (
            codex and harness.of_kind("skill")
        ),
        "Claude Code may list skills by name alone unless you raise SLASH_COMMAND_TOOL_CHAR_BUDGET.": (
            target is CLAUDE and harness.of_kind("skill")
        ),
        "Codex reads AGENTS.override.md in place of AGENTS.md.": (
            codex and page and (project / "AGENTS.override.md").exists()
        ),
        "AGENTS.md is longer than the 32 KiB that Codex reads; raise project_doc_max_bytes.": (
            codex and len(page.encode("utf-8")) > _CODEX_PAGE_BYTES
        ),
        "OpenCode reads the new AGENTS.md in place of CLAUDE.md.": (
            target is OPENCODE and new_page and (project / "CLAUDE.md").exists()
        ),
    }
    return [note for note, applies in conditions.items() if applies]
