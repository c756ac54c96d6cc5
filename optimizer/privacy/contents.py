"""What a task's files and messages hold, in a form that is quick to compare."""

import csv
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from stat import S_ISREG

from office_tasks.documents import DocumentError, read_text
from optimizer.privacy.values import values_of
from optimizer.sandbox.tree import walk
from optimizer.support.secrets import Span, secret_spans

MAX_CHARACTERS = 1_000_000
MAX_FILES = 2_000
PASSAGE, CODE_PASSAGE = 8, 40
"""So many words in a row were copied, and not written afresh."""
_TOOLING = {".git", ".hg", ".venv", "__pycache__", "node_modules"}
_CODE = re.compile(r".*\.(py|ipynb|[jt]sx?|java|kt|go|rs|rb|php|c|h|cpp|hpp|cs|swift|sh|sql|css)", re.I)
_DOCUMENT = re.compile(r"\.(doc.?|xls.?|ppt.?|od[tsp]|pdf|msg|eml|ics|[ct]sv|txt|md|json)", re.I)
_LAYOUT = re.compile(
    r"(?:^|(?<=\| ))[A-Z]{1,3}\d+: | \[=.*?\]|<style.*?</style>|</?[a-z]\w*(?: [^<>]*)?>", re.M
)
_FIGURE = re.compile(r"[ $€£-]*(?!(19|20)\d\d$)\d[\d.,]*[ %]*")
_WORD = re.compile(r"(?<!\\)[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]|\\[nt]|[^\W_\u3040-\u9fff]+")


def runs(text: str, *lengths: int) -> Iterator[tuple[str, Span]]:
    """Every run of so many words, in one spelling: `Zoë_Baker` gives `zoe baker`."""
    found = [word for word in _WORD.finditer(text) if word[0][0] != "\\"]
    words = [_unaccented(word[0].casefold()) for word in found]
    for length in lengths:
        for at in range(len(words) - length + 1):
            yield " ".join(words[at : at + length]), (found[at].start(), found[at + length - 1].end())


def _unaccented(word: str) -> str:
    return word if word.isascii() else re.sub(r"\W", "", unicodedata.normalize("NFKD", word))


def folded(text: str) -> str:
    return " ".join(word for word, _ in runs(text, 1))


def is_code(name: str) -> bool:
    return _CODE.fullmatch(name) is not None


@dataclass(repr=False)
class Contents:
    texts: set[str] = field(default_factory=set)
    values: set[str] = field(default_factory=set)
    stated: set[str] = field(default_factory=set)
    """The values outside tables."""
    passages: set[int] = field(default_factory=set)
    headers: set[str] = field(default_factory=set)
    cells: set[str] = field(default_factory=set)
    """The short text cells below the headers."""
    labelled: set[tuple[str, str]] = field(default_factory=set)
    """A cell with the whole number beside it, like Lyon and 17."""
    secrets: set[str] = field(default_factory=set)
    unread: set[Path] = field(default_factory=set)
    """Documents that are unreadable, or lie past the bounds."""

    @classmethod
    def union(cls, parts: Iterable["Contents"]) -> "Contents":
        whole = cls()
        for part in parts:
            for name, found in vars(part).items():
                getattr(whole, name).update(found)
        return whole

    @classmethod
    def of(cls, text: str, name: str = "") -> "Contents":
        """`name` is the file's, and tells code and CSV from prose."""
        last_words = (re.split(r"""[\s"'=:]""", text[a:b].strip())[-1] for a, b in secret_spans(text))
        self = cls(texts={text}, secrets={word for word in last_words if len(word) >= 8})
        if is_code(name):
            self.values = self.stated = {key for key, _ in values_of(text)}
            self.passages = {hash(run) for run, _ in runs(text, CODE_PASSAGE)}
            return self
        prose = []
        for before, row in pairwise([[], *_rows(text, name)]):
            self.values |= (values := {key for key, _ in values_of(" | ".join(row))})
            if len(row) < 2:
                self.stated |= values
                prose += [line for line in row if not line.startswith("#")]
            elif len(before) < 2 and not any(map(_FIGURE.fullmatch, row)):
                self.headers.update(row)
            else:
                self.cells.update(c for c in row if c.count(" ") < PASSAGE - 1 and any(map(str.isalpha, c)))
                self.labelled.update(pair for pair in pairwise(row) if pair[1].isdecimal())
                self.passages.update(hash(r) for c in row if " " in c for r, _ in runs(c, PASSAGE))
        self.cells.update(re.findall(r'":\s*"([^"\\\n]{2,60})"', text) if ".json" in name else ())
        # A run of mere numbers, like 1 to 12, is no text.
        self.passages.update(hash(r) for r, _ in runs("\n".join(prose), PASSAGE) if r.lower() != r.upper())
        return self


def read_inputs(inputs: Path | None) -> Contents:
    """Of a file or a folder."""
    return Contents.union(read_files([inputs] if inputs else []).values())


def read_files(roots: Iterable[Path]) -> dict[Path, Contents]:
    """The files, and those within folders, the smallest first until the bounds are reached."""
    found, room = {}, MAX_CHARACTERS
    for count, (path, stat) in enumerate(sorted(_files(roots), key=lambda file: file[1].st_size)):
        within = room > 0 and count < MAX_FILES
        found[path] = _read(path, stat.st_mtime_ns, stat.st_size) if within else Contents(unread={path})
        room -= sum(map(len, found[path].texts))
    return found


@lru_cache(maxsize=256)
def _read(path: Path, *version: int) -> Contents:
    try:
        text = read_text(path, limit=MAX_CHARACTERS)
    except DocumentError:  # A picture or a binary has no text to miss.
        return Contents(unread={path} if _DOCUMENT.fullmatch(path.suffix) else set())
    text, cut, _ = text.partition("[The rest is left out")
    contents = Contents.of(text, path.name)
    contents.unread = {path} if cut else set()
    return contents


def _rows(text: str, name: str) -> list[list[str]]:
    """The cells of each line. A line of prose is one cell."""
    lines = text.splitlines()
    if lines and name.lower().endswith((".csv", ".tsv")):
        delimiter = max(",;\t", key=lines[0].count)
        return [next(csv.reader([line[:100_000]], delimiter=delimiter)) for line in lines]
    return [[cell.strip(" *") for cell in _LAYOUT.sub(" ", line).strip("| ").split("|")] for line in lines]


def _files(roots: Iterable[Path]) -> Iterator[tuple[Path, os.stat_result]]:
    """Links inside a folder are not followed."""
    for root in roots:
        if root.is_file():
            yield root, root.stat()
        elif root.is_dir():
            entries = walk(root, lambda name, _: name.rpartition("/")[2] not in _TOOLING)
            yield from ((root / name, status) for name, status in entries if S_ISREG(status.st_mode))
