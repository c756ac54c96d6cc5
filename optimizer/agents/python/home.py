"""What a run stores about a Python agent, so that it resumes from any folder."""

from pathlib import Path

from pydantic import BaseModel

from harness_components.harness import Kind

PREFIX = "python:"


class AgentHome(BaseModel, frozen=True):
    roots: tuple[Path, ...] = ()
    """The user's folders from which it imports. The name of its file starts from the first."""
    venv: Path | None = None
    """None for harnessopt's own Python."""
    kinds: tuple[Kind, ...] | None = None
    """The kinds of component that it can use, once it has been asked."""
