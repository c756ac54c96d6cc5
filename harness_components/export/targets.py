"""Where each outside agent looks for its files."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

TargetName = Literal["claude", "codex", "opencode"]
_HOOK_EVENTS = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")


@dataclass(frozen=True)
class Target:
    """Paths are relative to a project, or after `at_home` to the home folder."""

    name: TargetName
    instructions: str
    skills: str
    settings: str
    """The folder that holds `agents/` and the hooks or plugins."""
    home_settings: str
    hooks: str | None = None
    """The file in `settings` that registers hooks; None where guards need a plugin."""
    hook_events: tuple[str, ...] = _HOOK_EVENTS
    servers: str | None = None
    """The file that registers MCP servers; None where a plugin does it."""
    also_reads: tuple[tuple[str, str], ...] = ()
    """Pairs of a usual folder and another that the agent reads to the same end."""
    pages: tuple[str, ...] = ()
    """What the agent looks for where `instructions` is absent. It reads the first that it finds."""

    def page_read_in(self, project: Path) -> str:
        found = (page for page in (self.instructions, *self.pages) if (project / page).is_file())
        return next(found, self.instructions)

    def place_in(self, project: Path, path: str) -> str:
        """Where a skill's or helper's file goes: to the project's own of that name, wherever it is."""
        for usual, other in self.also_reads:
            rest = path.removeprefix(f"{usual}/")
            name = rest.partition("/")[0]
            if rest != path and not (project / usual / name).exists() and (project / other / name).exists():
                return f"{other}/{rest}"
        return path

    def at_home(self) -> "Target":
        instructions = f"{self.home_settings}/{self.instructions}"
        return replace(self, instructions=instructions, settings=self.home_settings)


CLAUDE = Target(
    "claude",
    instructions="CLAUDE.md",
    skills=".claude/skills",
    settings=".claude",
    home_settings=".claude",
    hooks="settings.json",
    hook_events=(*_HOOK_EVENTS, "PostToolUseFailure"),
    servers=".mcp.json",
    pages=(".claude/CLAUDE.md", "AGENTS.md"),
)
CODEX = Target(
    "codex",
    instructions="AGENTS.md",
    skills=".agents/skills",
    settings=".codex",
    home_settings=".codex",
    hooks="hooks.json",
    servers=".codex/config.toml",
    also_reads=((".agents/skills", ".codex/skills"),),
)
OPENCODE = Target(
    "opencode",
    instructions="AGENTS.md",
    skills=".agents/skills",
    settings=".opencode",
    home_settings=".config/opencode",
    also_reads=(
        (".agents/skills", ".opencode/skills"),
        (".agents/skills", ".claude/skills"),
        (".opencode/agents", ".opencode/agent"),
    ),
    pages=("CLAUDE.md",),
)
TARGETS: dict[str, Target] = {target.name: target for target in (CLAUDE, CODEX, OPENCODE)}
