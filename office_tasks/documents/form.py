"""What can be wrong with a file, whatever it says. Each function gives the end of a sentence, or None."""

import csv
import json
import re
import warnings
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from . import limits
from .errors import DocumentError, Refusal
from .imports import import_late
from .package import mended
from .reader import read_text

TABLES = (".csv", ".tsv", ".xlsx", ".xlsm")
_PACKAGES = (".docx", ".xlsx", ".xlsm", ".pptx")
_IMAGES = (".png", ".jpg", ".jpeg")
_LONGEST_CHECKED = 500_000
_ROWS_ABOVE_HEADER = 10

_PRINTED_OBJECT = re.compile(
    r"\bdtype: \w+$|^Empty DataFrame$|<[\w.]+ object (?:\S+ )?at 0x\w+>|\bnp\.(?:float|int)\d+\("
    r"|^\[\d+ rows x \d+ columns\]$|\A[\[{]\(?'.*[\]}]\s*\Z",
    re.MULTILINE,
)
_COMMENT_OR_LAST_COMMA = re.compile(r"//|/\*|^\s*#|,\s*[\]}]", re.MULTILINE)
# What the readers add to a file's own words: the headings of sheets and slides, and cell addresses.
_READERS_WORDS = re.compile(r"^## (?:Sheet|Slide)\b.*|\b[A-Z]{1,3}\d+: ", re.MULTILINE)


def damage(path: Path) -> str | None:
    """Why the format's own library cannot open the file. One that is huge or encrypted is not damaged."""
    if not path.is_file() or path.stat().st_size > limits.MAX_FILE:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            _open(path, path.suffix.lower())
    except (Refusal, ImportError, MemoryError, RecursionError):
        return None
    except Exception as error:  # On damaged files, format libraries raise every type there is.
        cause = str(error).replace(str(path), path.name) or type(error).__name__
        return f"cannot be opened: {' '.join(cause.split())[:200]}"
    return None


def _open(path: Path, kind: str) -> None:
    if kind in _PACKAGES:
        limits.check_package(path)
    if kind == ".docx":
        import_late("docx").Document(mended(path))
    elif kind == ".pptx":
        import_late("pptx").Presentation(mended(path))
    elif kind in _PACKAGES:
        import_late("python_calamine").CalamineWorkbook.from_path(str(path)).close()
    elif kind == ".pdf":
        import_late(".pdf").check(path)
    elif kind in _IMAGES:
        images = import_late("PIL.Image")
        with suppress(images.DecompressionBombError), images.open(path) as image:
            image.load()
    elif kind == ".zip":
        zipfile.ZipFile(path).close()
    elif kind == ".json" and (text := _text(path)) and not _COMMENT_OR_LAST_COMMA.search(text):
        json.JSONDecoder(strict=False).raw_decode(text)  # Only the first value, for JSON lines.


def emptiness(path: Path) -> str | None:
    """How the file holds nothing, which may well be the right result."""
    kind, size = path.suffix.lower(), path.stat().st_size
    text = _text(path) if size else ""
    # A picture has no text.
    if text is None or (size and kind == ".pdf"):
        return None
    words = _READERS_WORDS.sub("", text) if kind in _PACKAGES else text
    lines = [line for line in words.splitlines() if line.strip()]
    if "".join(words.split()) in ("", "[]", "{}"):
        return "is empty"
    if kind in TABLES and len(lines) == 1 and not re.search(r"\d|=", lines[0]):
        return "has a header and no rows"
    return None


def printed_object(path: Path) -> str | None:
    """A slip in the code that saved the file, which wrote a value's printed form in place of its content."""
    kind = path.suffix.lower()
    text = (_text(path) or "") if kind in (".txt", ".json") else ""
    if kind == ".json" and text.startswith(('"{', '"[')):
        return "holds JSON inside a string"
    printed = _PRINTED_OBJECT.search(text)
    return f"holds a printed Python object ({printed[0][:40].strip()})" if printed else None


def misfit(path: Path, columns: Sequence[str] = ()) -> str | None:
    """A doubt about the file's form. `columns` are those that a table should have."""
    kind = path.suffix.lower()
    if kind not in (*TABLES, ".json", ".py"):
        return printed_object(path)
    if not (text := _text(path)):
        return None
    if kind not in TABLES:
        return printed_object(path) or _syntax_error(text, kind)
    header = _header(text, kind)
    if columns and header and sorted(map(str.casefold, header)) != sorted(map(str.casefold, columns)):
        return f"has the columns {', '.join(header[:12])}, but the task names {', '.join(columns)}"
    return None


def _text(path: Path) -> str | None:
    """None for what is long, or is no text that the readers know."""
    try:
        text = read_text(path, limit=2 * _LONGEST_CHECKED, formatting=False)
    except DocumentError:
        return None
    return text.strip() if len(text) <= _LONGEST_CHECKED else None


def _header(text: str, kind: str) -> list[str]:
    lines = text.splitlines()
    if kind not in _PACKAGES:
        first = lines[0][:10_000]  # The csv module refuses very long cells.
        return [cell.strip() for cell in next(csv.reader([first], delimiter=max(",;\t", key=first.count)))]
    if sum(line.startswith("## Sheet") for line in lines) > 1:
        return []
    rows = [_READERS_WORDS.sub("", line).split(" | ") for line in lines[1 : 1 + _ROWS_ABOVE_HEADER]]
    return max(rows, key=len, default=[])


def _syntax_error(text: str, kind: str) -> str | None:
    language = "JSON" if kind == ".json" else "Python"
    try:
        with warnings.catch_warnings(action="ignore"):
            if kind == ".json":
                json.loads(text)
            else:
                compile(text, "<unknown>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"is not valid {language}: {error}"
    return None
