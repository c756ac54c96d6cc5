"""Signals in the files that a run left."""

import filecmp
import re
from collections.abc import Iterator

from office_tasks.documents import form, has_revisions
from optimizer.support.text import listed
from optimizer.trajectory.files import source_of
from optimizer.trajectory.names import is_document, suffix
from optimizer.trajectory.signals.run import MAX_FILES, Run
from optimizer.trajectory.types import Signal, SignalKind

_PACKED = {".docx", ".xlsx", ".xlsm", ".pptx", ".pdf"}
_REDLINE_OVERLAP = 0.2
"""A redline may change two paragraphs in three, and then shares only this much with its original."""
_BLANK = re.compile(
    r"(?<![\w\]])\[(?:(?:insert|your)\b[^\[\]\n]{0,60}"
    r"|(?:[a-z]+[ _]){0,3}(?:name|date|address|amount))\](?![(\[:])"
    r"|(?<![\w\\}^/])\{\{? ?[a-z_]{3,}(?::[,.\d]+f)? ?\}\}?",
    re.IGNORECASE,
)
_CODE_SPAN = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)


def missing(run: Run) -> Iterator[Signal]:
    if not run.files:
        return
    details = [
        f"the task asks for {name}, which "
        + ("was left unchanged" if run.inputs.path(name) else "was never written")
        for name in run.expected.files
        if not any(run.delivers(path, name) for path in (*run.files.deliverables, *run.files.deleted))
        # An input that needed no change is rightly left alone.
        and not (run.expected.may_be_trivial and run.inputs.path(name))
    ]
    if not run.expected.files and not run.changed_files:
        if run.expected.wants_files:
            details.append("the task asks for a file to be made or changed, and none was")
        elif not run.trajectory.final_message.strip():
            details.append("the run ended with no file and no answer")
    for detail in details:
        yield Signal(kind="missing_deliverable", step=run.last_step, detail=detail)


def flaws(run: Run) -> Iterator[Signal]:
    for path in run.results:
        if flaw := _flaw(run, path):
            yield Signal(kind=flaw[0], step=run.step_of(path), detail=f"{path} {flaw[1]}")


def _flaw(run: Run, path: str) -> tuple[SignalKind, str] | None:
    """The gravest one."""
    file, before = run.workspace.path(path), run.inputs.path(path)
    if not file:
        return None
    copied = next((name for name in _inputs_like(run, path) if _is_copy(run, path, name)), None)
    if damage := form.damage(file):
        inherited = copied or (before and form.damage(before))
        return "wrong_form" if inherited else "unreadable_deliverable", damage
    # Beside other files that the task does not name, an empty or copied one is seldom the result.
    if not run.expected.may_be_trivial and (run.expected.files or len(run.made) == 1):
        if emptiness := form.emptiness(file):
            return "empty_deliverable", emptiness
        if copied and run.workspace.path(copied):
            return "copied_input", f"is a copy of the input {copied}"
    if not (before and form.misfit(before)) and (misfit := form.misfit(file, run.expected.columns)):
        return "wrong_form", misfit
    if blanks := _blanks(run, path):
        return "placeholder", f"still holds {listed(blanks)}"
    if not copied and (unseen := _invisible_change(run, path)):
        return "invisible_change", unseen
    return None


def _is_copy(run: Run, path: str, name: str) -> bool:
    file, source = run.workspace.path(path), run.inputs.path(name)
    return bool(file and source and filecmp.cmp(file, source, shallow=False))


def _blanks(run: Run, path: str) -> list[str]:
    """Fields such as `[Your Name]` and `{total}` that came from neither the task nor an input."""
    if run.expected.wants_blanks or not is_document(path):
        return []
    found = list(dict.fromkeys(_BLANK.findall(_CODE_SPAN.sub("", run.text(path) or ""))))[:200]
    given = [run.task, *run.input_texts()] if found else []
    return [blank for blank in found if not any(blank in source for source in given)]


def _invisible_change(run: Run, path: str) -> str | None:
    file = run.workspace.path(path)
    if not file or suffix(path) not in _PACKED or not (text := run.text(path)):
        return None
    if same := next((name for name in _inputs_like(run, path) if run.inputs.text(name) == text), None):
        return f"reads exactly like the input {same}: no change shows in its text"
    source = suffix(path) == ".docx" and source_of(path, run.inputs, run.workspace, overlap=_REDLINE_OVERLAP)
    if not source or not (original := run.inputs.path(source)) or not (before := run.inputs.text(source)):
        return None
    if has_revisions(original):  # Its own tracked changes would be taken for the agent's.
        return None
    if not has_revisions(file):
        return "does not mark what was changed" if run.expected.wants_tracked_changes else None
    new = set(filter(None, text.splitlines())) - set(before.splitlines())
    if len(run.made) == 1 and all(re.search(r"\[-|\{\+|\[(?:Tracked|Comment)", line) for line in new):
        return "has its edits only as tracked changes, which a plain reading drops"
    return None


def _inputs_like(run: Run, path: str) -> list[str]:
    """The inputs that the file could have started as, its own earlier self first."""
    names = [name for name in run.inputs.names if suffix(name) == suffix(path)]
    return sorted(names, key=lambda name: name != path)[:MAX_FILES]
