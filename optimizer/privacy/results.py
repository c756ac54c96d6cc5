"""Telling an instance's results from what its task gave, and from what the harness itself printed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from optimizer.privacy.contents import PASSAGE, Contents, folded, is_code, runs
from optimizer.privacy.values import rarity, shortened, values_of

Mark = str | int
"""A value's key, the hash of a passage, or a short phrase after `=`."""
_SHORT_ANSWER_WORDS = 25
_FEW_VALUES = 100


def results(
    task: Contents,
    given: Contents,
    files: Mapping[Path, Contents],
    messages: Sequence[Contents],
    edits: Sequence[tuple[str, str]],
) -> set[Mark]:
    """`task` is the instruction and the user's own harness. `edits` are paths and texts that were run."""
    asked = " ".join(task.texts)
    # Beside other deliverables, a script is the agent's working, which an editor may well turn into a tool.
    only_code = all(is_code(path.name) for path in files)
    delivered = [each for p, each in files.items() if only_code or not is_code(p.name) or p.name in asked]
    printed = _passages([text for path, text in edits if is_code(path)])
    # Beside a file, a message reports on the work, often in the words of the harness.
    echoed = _passages([text for _, text in edits]) if delivered else printed
    found: set[Mark] = set()
    for each, method in [*((each, printed) for each in delivered), *((each, echoed) for each in messages)]:
        found |= each.passages - method - given.passages
        values = each.values - given.values - task.values
        # Among many values, a short one will match some constant by chance.
        least = 3 if len(values) <= _FEW_VALUES else 4
        telling = (key for key in values if rarity(key) >= least or (least == 3 and _is_large(key)))
        found |= {short for key in telling for short in shortened(key)} - given.values
        found |= {
            f"={folded(label)} {number}"
            for label, number in each.labelled - given.labelled
            if label in given.cells and len(label) > 2 and number not in given.stated and number not in "01"
        }
    for each in delivered or messages:
        found.update(_short_answer(each, given, folded(asked)))
    return found - task.values - task.passages


def _short_answer(made: Contents, given: Contents, asked: str) -> Iterator[Mark]:
    """In an answer of a few words, a small number tells, and so does what was picked from the inputs."""
    text = "\n".join(made.texts)
    is_table = made.headers and len(text.strip().splitlines()) > 2
    if is_table or len(text.split(None, _SHORT_ANSWER_WORDS)) > _SHORT_ANSWER_WORDS:
        return
    yield from (key for key, _ in values_of(text) if rarity(key) >= 2)
    said, headers = f" {folded(text)} ", set(map(folded, given.headers | made.headers))
    # Prose inputs have no cells, so there the answer is a whole line, or capitalized words in a row.
    names = [
        *(line.strip(" .*-") for line in text.splitlines()),
        *re.findall(r"(?:[A-Z]\w+ )+[A-Z]\w+", text),
    ]
    quoted = [name for name in names if not name.islower() and any(name in each for each in given.texts)]
    lowered = text.lower()
    for phrase in map(folded, [*quoted, *(cell for cell in given.cells if cell.lower() in lowered)]):
        is_new = phrase not in headers and f" {phrase} " not in f" {asked} "
        if len(phrase) > 3 and not phrase.replace(" ", "").isdigit() and f" {phrase} " in said and is_new:
            yield f"={phrase}"


def _is_large(key: str) -> bool:
    return rarity(key) == 2 and float(key) > 10_000


def _passages(texts: Sequence[str]) -> set[int]:
    return {hash(run) for text in texts for run, _ in runs(text, PASSAGE)}
