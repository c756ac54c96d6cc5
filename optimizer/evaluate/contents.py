"""What a rollout delivered, as a digest that equal work shares."""

import hashlib
import re
from collections.abc import Callable

from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.files import MAX_CHARS, Folder
from optimizer.trajectory.types import Rollout

_NUMBER_OR_WORD = re.compile(r"(-?\d+(?:\.\d+)?)|\w+")


def content_of(rollout: Rollout, expected: Expectations) -> str:
    """Of the text. Scratch files beside the expected ones do not count."""
    return _digest(rollout, expected, lambda text: [line.rstrip() for line in text.rstrip().splitlines()])


def gist_of(rollout: Rollout, expected: Expectations) -> str:
    """The same, whatever the punctuation and spacing, or the digits after the second decimal."""

    def plain(line: str) -> list[str]:
        return [f"{float(each[1]):.2f}" if each[1] else each[0] for each in _NUMBER_OR_WORD.finditer(line)]

    return _digest(rollout, expected, lambda text: list(filter(None, map(plain, text.splitlines()))))


def _digest(rollout: Rollout, expected: Expectations, essence: Callable[[str], object]) -> str:
    files, wanted = Folder(rollout.files), expected.files
    names = wanted if wanted and set(wanted) <= set(rollout.deliverables) else rollout.deliverables
    digest = hashlib.sha256(ascii(rollout.deleted).encode())
    for name in sorted(names):
        text = files.text(name)
        if text is not None and len(text) < MAX_CHARS // 2:
            digest.update(ascii((name, essence(text))).encode())
        else:
            with (rollout.files / name).open("rb") as file:
                digest.update(ascii((name, hashlib.file_digest(file, "sha256").digest())).encode())
    return digest.hexdigest()
