"""What a task asks to have handed over."""

from typing import Any

from pydantic import BaseModel


class Expectations(BaseModel, frozen=True):
    """From the user or from one model call. The default means that nothing is known."""

    files: tuple[str, ...] = ()
    """The files to make or change, as far as the task names them."""
    wants_files: bool | None = None
    """Whether the result is files made, changed or deleted, named or not."""
    wants_answer: bool | None = None
    """Whether an answer in words is wanted, alone or beside the files."""
    columns: tuple[str, ...] = ()
    """The header of the one table to make, if the task lists it."""
    one_per_line: bool = False
    """The result is a text with one item on each line."""
    may_be_trivial: bool = False
    """An empty result, or a copy of an input, may be the right one."""
    wants_blanks: bool = False
    """The result is a template, with blanks that someone else fills in."""
    wants_tracked_changes: bool = False
    removes: tuple[str, ...] = ()
    """The kinds of part, such as `comment`, that the task wants taken out of an Office file."""

    def for_guards(self) -> dict[str, Any]:
        """The fields of a guard's event."""
        return {"requested": list(self.files), "form": self.model_dump(mode="json", exclude={"files"})}
