"""A task as an agent may see it."""

from pathlib import Path

from pydantic import BaseModel

ANSWER_FILE = "answer.md"
"""Where a final message is saved, unless the task names another place."""


class TaskError(ValueError):
    """A task cannot be found or read. The message names the cause."""


class Task(BaseModel, frozen=True):
    """Holds no name, seed or grading, so none of them can reach an agent, editor or selector."""

    instruction: str
    inputs: Path | None = None
    """A folder whose content every workspace starts with."""
    more_inputs: tuple[Path, ...] = ()
    """Files and folders to stand beside `inputs`, or those in it that would be left out, as keys are."""
    shared_inputs: tuple[Path, ...] = ()
    """Files and folders that every instance of a set gets. Each stands among the inputs under its name."""
    corpus: Path | None = None
    """A folder of documents that only the `search` and `fetch` tools can reach."""
    max_steps: int | None = None
    """A step deadline that is part of the task."""
    answer_file: str | None = None
    """Where the task's format wants the final message saved, unless the agent wrote that file."""
