"""Read an office file as the editor and the judge see it."""

from pathlib import Path

from office_tasks.documents import DocumentError, Revisions, read_text
from optimizer.errors import UsageError
from optimizer.support.paths import user_path


def read(path: str | Path, *, revisions: Revisions = "marked") -> str:
    """A file as plain text; `revisions` chooses the view of a Word file's tracked changes."""
    try:
        return read_text(user_path(path), revisions=revisions)
    except DocumentError as error:
        raise UsageError(str(error)) from error
