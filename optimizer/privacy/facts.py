"""The facts of a task, and where a text repeats them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from case_library import Case, Component, terms
from harness_components.load import base, stock
from optimizer.privacy.contents import CODE_PASSAGE, PASSAGE, Contents, folded, is_code, read_files, runs
from optimizer.privacy.results import Mark, results
from optimizer.privacy.values import rarity, shortened, values_of
from optimizer.support.secrets import Span, secret_spans

REDACTED = "[redacted]"
SECRET = "(a secret)"
_FENCED_CODE = re.compile(r"```(?:python|py|bash|sh)\n.*?```", re.DOTALL)
_FILE_NAME_OR_ID = re.compile(r"\b[\w-]+(?:[./_@][\w-]+)+|\b\w*\d\w*", re.ASCII)


@dataclass(frozen=True, repr=False)
class TaskFacts:
    results: set[Mark]
    particulars: set[Mark]
    secrets: set[str]
    whole: bool
    """False if some material went unread. Then any exact value counts as a particular."""

    @classmethod
    def gather(
        cls,
        instruction: str,
        given: Contents,
        deliverables: Iterable[Path],
        answers: Iterable[str] = (),
        *,
        own: Mapping[str, str] | None = None,
        edits: Iterable[Mapping[str, str]] = (),
    ) -> "TaskFacts":
        """One instance's facts. `given` comes from `read_inputs`, and `answers` are final messages.

        `own` is the files of the user's own harness. `edits` is the files of each edit that these rollouts
        ran with: what their scripts print is method, though a deliverable holds it.
        """
        own = {path: text for path, text in (own or {}).items() if text != base().files.get(path)}
        task = Contents.union(Contents.of(text, path) for path, text in [("", instruction), *own.items()])
        files = read_files(deliverables)
        messages = [Contents.of(_FENCED_CODE.sub("", answer)) for answer in answers]
        found = results(task, given, files, messages, [pair for edit in edits for pair in edit.items()])
        held = Contents.union([task, given, *(c for p, c in files.items() if not is_code(p.name)), *messages])
        values = {short for key in held.values if rarity(key) >= 3 for short in shortened(key)}
        rules = {line for path in own if not is_code(path) for line in own[path].splitlines()}
        phrases = {f"={folded(rule)}" for rule in rules if 3 <= rule.count(" ") < PASSAGE} | {
            # One word, such as Paid, may be plain English too, so it counts only as the cell spells it.
            f"={folded(cell)}" if " " in folded(cell) else f"'{cell}"
            for cell in given.cells - given.headers
            if len(cell) > 2 and (" " in cell or not cell.islower())
        }
        particulars = found | values | phrases | task.passages | given.passages
        return cls(found - _shipped(), particulars - _shipped(), held.secrets, whole=not held.unread)

    @classmethod
    def together(cls, instances: Iterable["TaskFacts"]) -> "TaskFacts":
        """The facts of one or more instances. A passage that all their deliverables hold is no result."""
        first, *others = each = list(instances)
        common = {m for m in first.results if isinstance(m, int) and all(m in o.results for o in others)}
        return cls(
            results={mark for facts in each for mark in facts.results} - (common if others else set()),
            particulars={mark for facts in each for mark in facts.particulars},
            secrets={secret for facts in each for secret in facts.secrets},
            whole=all(facts.whole for facts in each),
        )

    def results_in(self, text: str) -> list[str]:
        """What must stay out of the user's harness. A secret is reported, never quoted."""
        return self._quotes(text, (span for mark, span in _marks(text) if mark in self.results))

    def particulars_in(self, text: str) -> list[str]:
        """What must stay out of the library, as far as code can tell."""
        return self._quotes(text, self._particulars(text))

    def redact(self, text: str) -> str:
        for start, end in reversed(_merged([*self._particulars(text), *self._secrets(text)])):
            text = text[:start] + REDACTED + text[end:]
        return text

    def keywords(self, instruction: str) -> tuple[str, ...]:
        """Hashes of the instruction's words, by which a repeat of the job finds its case."""
        words = replace(self, particulars={m for m in self.particulars if isinstance(m, str)})
        return tuple(
            sorted(terms.hashed(terms.of_text(_FILE_NAME_OR_ID.sub(" ", words.redact(instruction)))))
        )

    def allowing(self, words: Iterable[str]) -> "TaskFacts":
        """Less these one-word cells. Only a reader can tell the label Total from the name Northwind."""
        return replace(self, particulars=self.particulars - {f"'{word}" for word in words})

    def _particulars(self, text: str) -> Iterator[Span]:
        yield from (span for mark, span in _marks(text) if mark in self.particulars)
        if not self.whole:
            yield from (span for key, span in values_of(text) if rarity(key) >= 3 and key not in _shipped())

    def _secrets(self, text: str) -> list[Span]:
        known = (
            m.span() for each in self.secrets if each in text for m in re.finditer(re.escape(each), text)
        )
        return [*secret_spans(text), *known]

    def _quotes(self, text: str, spans: Iterable[Span]) -> list[str]:
        secrets = self._secrets(text)
        safe = (text[a:b] for a, b in _merged(spans) if not any(x < b and a < y for x, y in secrets))
        return [*dict.fromkeys(quote[:120] for quote in safe), *([SECRET] if secrets else [])]


def method_only(case: Case, facts: TaskFacts) -> Case:
    """The case with its prose redacted, and without any component whose name or files hold a particular.

    Files are never redacted: a script with a hole in it is no longer the one that was probed.
    """

    def is_method(component: Component) -> bool:
        return not any(
            map(facts.particulars_in, [component.name, *component.files, *component.files.values()])
        )

    def described(component: Component) -> Component:
        return component.model_copy(update={"description": facts.redact(component.description)})

    edits = tuple(
        t.model_copy(update={"component": described(t.component), "evidence": facts.redact(t.evidence)})
        for t in case.edits
        if is_method(t.component)
    )
    adopted = tuple(described(component) for component in case.adopted if is_method(component))
    prose = {field: facts.redact(getattr(case, field)) for field in ("description", "domain", "lesson")}
    return case.model_copy(update={**prose, "edits": edits, "adopted": adopted})


def _marks(text: str) -> Iterator[tuple[Mark, Span]]:
    yield from values_of(text)
    yield from ((hash(run), span) for run, span in runs(text, PASSAGE, CODE_PASSAGE))
    yield from ((f"={run}", span) for run, span in runs(text, *range(1, PASSAGE + 1)))
    yield from ((f"'{text[start:end]}", (start, end)) for _, (start, end) in runs(text, 1))


@cache
def _shipped() -> frozenset[Mark]:
    """What the product's own components say tells nothing of a task, whatever its files happen to hold."""
    texts = [*base().files.values(), "False True None"]
    texts += [text for e in stock() for text in (e.name, e.description, *e.added, *e.added.values())]
    marks = {mark for text in texts for mark, _ in _marks(text)}
    return frozenset(marks | {m.title() for m in marks if isinstance(m, str) and m[0] == "'"})


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
