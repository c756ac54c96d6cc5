"""Why a file cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .layout import printable


class DocumentError(ValueError):
    """A file cannot be read. The message is one line that names the file and the cause."""


class Refusal(Exception):
    """A cause that a reader knows; `naming` adds the file."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn any failure into a DocumentError: on damaged files, format libraries raise every type there is."""
    try:
        yield
    except (DocumentError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a library written in Rust is no Exception.
        cause = " ".join(_cause(error).split())[:200]
        raise DocumentError(printable(f"{path}: {cause}").replace("\n", "\\n")) from error


def _cause(error: BaseException) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, FileNotFoundError | PermissionError | NotADirectoryError):
        return str(error.strerror).lower()
    if isinstance(error, ImportError):
        return f"its reader needs a package that is not installed ({error})"
    return f"damaged, or not the format that its name says ({str(error) or type(error).__name__})"
