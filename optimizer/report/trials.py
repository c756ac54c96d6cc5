"""Each edit once, however many rollouts tried it."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from optimizer.loop.records import EditVerdict
from optimizer.support.text import words

_MOST_TELLING_FIRST = ("helped", "hurt", "confounded", "no_effect", "untested", "invalid")


class Trials(NamedTuple):
    findings: list[EditVerdict]

    @property
    def best(self) -> EditVerdict:
        return min(self.findings, key=lambda f: (_MOST_TELLING_FIRST.index(f.verdict), not f.came_into_play))

    @property
    def tally(self) -> str:
        """All its verdicts, so that the best hides no other. Empty for a single trial."""
        counts: Counter[str] = Counter(finding.verdict for finding in self.findings)
        if len(counts) == 1:
            return f"{len(self.findings)} trials" * (len(self.findings) > 1)
        return ", ".join(f"{counts[each]} {words(each)}" for each in _MOST_TELLING_FIRST if counts[each])


def by_edit(findings: Iterable[EditVerdict]) -> list[Trials]:
    """An edit that was rewritten under its old name is another edit."""
    found: dict[object, Trials] = {}
    for finding in findings:
        edit = finding.edit
        key = edit.name, frozenset(edit.files.items()), frozenset(edit.removes.items())
        found.setdefault(key, Trials([])).findings.append(finding)
    return list(found.values())
