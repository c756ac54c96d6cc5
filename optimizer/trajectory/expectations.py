"""What a task asks to have handed over."""

from pydantic import BaseModel


class Expectations(BaseModel, frozen=True):
    """From the user or from one model call. The default means that nothing is known."""

    files: tuple[str, ...] = ()
    """The files to make or change, as far as the task names them."""
    wants_files: bool | None = None
    """Whether the result is files made, changed or deleted, named or not."""
    wants_answer: bool | None = None
    """Whether an answer in words is wanted, alone or beside the files."""
