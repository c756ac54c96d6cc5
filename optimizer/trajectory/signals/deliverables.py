"""Signals in the files that a run left. Most disqualify it, so each stays silent when in doubt."""

import filecmp
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from office_tasks.documents import has_revisions
from office_tasks.documents.form import misfit, stated_columns
from optimizer.trajectory import calls
from optimizer.trajectory.files import MAX_CHARS
from optimizer.trajectory.names import is_document, is_named_in, suffix
from optimizer.trajectory.signals.run import ANSWER, MAX_FILES, Run
from optimizer.trajectory.types import Signal, SignalKind

_PACKED = {".docx", ".xlsx", ".xlsm", ".pptx", ".pdf"}
_TABLES = {".csv", ".tsv", ".xlsx", ".xlsm"}
_MAY_BE_EMPTY = re.compile(
    r"\b(?:(?:empty|blank) (?:\w+ )?(?:file|document|workbook|sheet|table|list|array|object|\S+\.\w+)"
    r"|file (?:\w+ ){0,2}(?:empty|blank)|an? (?:\w+ ){0,2}template"
    r"|(?:only|just) (?:the |a )?(?:column )?headers?"
    r"|headers?(?: row)? (?:only|alone)(?! once)|if (?:there (?:are|is) no\w*|none|nothing))\b",
    re.IGNORECASE,
)
_COPYING = re.compile(
    r"(?i)\b(?:cop(?:y|ies)|duplicate (?:the|it|this)|back ?up|move|rename|organi[sz]e|archive|restore"
    r"|verbatim|save \S+ (?:as|to)(?<!it as)(?<!it to)(?<!them as)(?<!them to))\b"
)
_ALTERING = re.compile(r"(?i)\bcopy\b.{0,60}\b(?:without|with|in which)\b(?! (?:the name|any change|chang))")
_STYLING = re.compile(
    r"(?i)format|styl|bold|italic|underlin|colou?r|shad|font|highlight|chart|graph|width|freez|border|look"
    r"|layout|margin|align|spacing|auto-?filter|drop-?down|protect|validat|print|size|theme|design|pretty|nice"
    r"|image|logo|convert|compress|metadata|rotat|watermark|page|heading|brand|polish|readab"
)
_CLEANING = re.compile(r"(?i)line end|newline|CRLF|encoding|UTF|\bBOM\b|white ?space|blank lines")
_IN_PLACE = re.compile(r"(?i)\bin[ -]place\b|\bsame (?:file|name)\b|\boverwrit")
_LOOSE_JSON = re.compile(r"(?i)\b(?:per|a|each) line\b|\b(?:nd)?json ?l|[tj]sconfig|\.vscode|devcontainer")
_TRACKING = re.compile(r"(?i)\btrack(?:ed|ing)?[ -](?:\w+ )?(?:changes|revisions)")
_REDLINE = re.compile(r"(?i)\bred-?line")
# What the readers add to a file's own words: headings of sheets and pages, cell addresses, notes of absence.
_FURNITURE = re.compile(
    r"^## (?:Sheet|Slide|Page)\b.*|^\[No (?:events|text).*|\b[A-Z]{1,3}\d+: ", re.MULTILINE
)
_BLANK_PDF_BYTES = 2000

Fault = tuple[SignalKind, str]


def missing(run: Run) -> Iterator[Signal]:
    details = []
    for name in run.requested:
        if not any(
            run.delivers(path, name) or _stands_in(run, path, name) for path in run.made
        ) and not _may_exist(run, name):
            state = "was left unchanged" if name in run.input_names else "was never written"
            details.append(f"the task asks for {name}, which {state}")
    if run.files and not run.requested and not _changed_anything(run):
        if run.wants_file:
            details.append("the task asks for a file to be made or changed, and none was")
        elif not run.made and not run.trajectory.final_message.strip():
            details.append("the run ended with no file and no answer")
    for detail in details:
        yield Signal(kind="missing_deliverable", step=run.last_step, detail=detail)


def unusable(run: Run) -> Iterator[Signal]:
    """Empty, unreadable and copied results. If the task names none, one good file clears the run."""
    found = [
        Signal(kind=fault[0], step=run.step_of(path), detail=f"{path} {fault[1]}")
        for path in run.results
        if (fault := _empty(run, path) or _unreadable(run, path) or _copied(run, path))
    ]
    if run.requested or len(found) == len(run.made):
        yield from found
    else:
        yield from (signal for signal in found if signal.kind == "unreadable_deliverable")


def invisible_changes(run: Run) -> Iterator[Signal]:
    for path in run.results:
        file = run.workspace.path(path)
        if not file or suffix(path) not in _PACKED or not (text := run.text(path)) or _copied(run, path):
            continue
        sources = _inputs_like(run, path)
        if same := next((name for name in sources if run.inputs.text(name) == text), None):
            detail = f"{path} reads exactly like the input {same}: no change shows in its text"
        elif suffix(path) != ".docx" or not (source := _source_of(run, text, sources)):
            continue
        elif not has_revisions(file):
            if not (_TRACKING.search(run.task) or _REDLINE.search(run.task)):
                continue
            detail = f"the task asks for marked changes, but nothing in {path} marks what was changed"
        elif len(run.made) == 1 and not _TRACKING.search(run.task) and not _plain_additions(text, source):
            detail = f"the edits in {path} exist only as tracked changes, which a plain reading drops"
        else:
            continue
        yield Signal(kind="invisible_change", step=run.step_of(path), detail=detail)


def wrong_forms(run: Run) -> Iterator[Signal]:
    columns = stated_columns(run.task, run.requested)
    for path in run.results if run.requested else ():
        text = run.text(path)
        if text and len(text) < MAX_CHARS // 2 and (fault := misfit(path, text, columns)):
            yield Signal(kind="wrong_form", step=run.step_of(path), detail=f"{path} {fault}")


def _stands_in(run: Run, path: str, name: str) -> bool:
    """Asked to change a file, an agent may rightly save a revised copy, or mend the module behind it."""
    if name not in run.input_names or suffix(path) != suffix(name) or _IN_PLACE.search(run.task):
        return False
    is_source = not is_document(path) and suffix(path) != ".json"
    return path in run.input_names if is_source else PurePosixPath(name).stem in path


def _may_exist(run: Run, name: str) -> bool:
    """Without files, a script may have written the file in a way that its text does not show."""
    if run.files:
        return name not in run.input_names and run.workspace.path(name) is not None
    return any(
        act.call.wrote is None
        and not act.call.failed
        and (is_named_in(name, act.call.output) or not calls.is_lookup(act.call))
        and not calls.is_file_writer(act.call)
        and not calls.is_bookkeeping(act.call)
        for act in run.acts
    )


def _changed_anything(run: Run) -> bool:
    if set(run.made) - {ANSWER} or any(ANSWER in act.wrote for act in run.acts):
        return True
    return not set(run.inputs.names) <= set(run.workspace.names)


def _unreadable(run: Run, path: str) -> Fault | None:
    text = run.text(path)
    # The readers also refuse sound files that are huge, encrypted or of a kind that they do not know.
    if "damaged" in (error := run.workspace.errors.get(path, "").removeprefix(f"{path}: ")):
        return "unreadable_deliverable", f"cannot be opened: {error}"
    # Tools' settings files allow comments, so only a requested file that was sound or new is held to JSON.
    if suffix(path) == ".json" and run.requested and run.files and text and len(text) < MAX_CHARS // 2:
        problem = _json_problem(text)
        if problem and not _LOOSE_JSON.search(run.task) and not _json_problem(run.inputs.text(path) or "{}"):
            return "unreadable_deliverable", f"is not valid JSON: {problem}"
    return None


def _json_problem(text: str) -> str:
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError) as problem:
        return str(problem)
    return ""


def _empty(run: Run, path: str) -> Fault | None:
    size = run.workspace.size(path)
    text = "" if run.workspace.path(path) and not size else run.text(path)
    if text is None or len(text) > 5000 or _MAY_BE_EMPTY.search(run.task):
        return None
    if path.endswith(("__init__.py", "keep", ".typed")) or (
        suffix(path) == ".pdf" and size > _BLANK_PDF_BYTES
    ):
        return None
    lines = [line for line in _FURNITURE.sub("", text).splitlines() if re.search(r'[^\s|,;:"-]', line)]
    if "".join("".join(lines).split()) in ("", "[]", "{}"):
        return "empty_deliverable", "is empty"
    rows = lines if suffix(path) in _TABLES else [line for line in lines if not line.startswith("#")]
    if len(rows) == 1 and (suffix(path) in _TABLES or rows[0].startswith("|")) and _is_header(run, rows[0]):
        return "empty_deliverable", "has a header and no rows"
    return None


def _is_header(run: Run, row: str) -> bool:
    """A lone row may be the answer itself; a header's words come from the task or an input's top."""
    cells = [cell for part in re.split(r"[|,;\t]", row) if (cell := part.strip(' "').casefold())]
    if any(re.fullmatch(r"[\W\d]+|.*\[=.*", cell) for cell in cells):
        return False
    tops = (_FURNITURE.sub("", text[:2000]).lstrip().partition("\n")[0] for text in run.input_texts())
    known = "\n".join([run.task, *islice(tops, MAX_FILES)]).casefold()
    return 2 * sum(cell in known for cell in cells) >= len(cells)


def _copied(run: Run, path: str) -> Fault | None:
    file = run.workspace.path(path)
    if not file or (_COPYING.search(run.task) and not _ALTERING.search(run.task)):
        return None
    # The text of an office file does not show its formatting, which may be all that the task is about.
    text = None if suffix(path) in _PACKED and _STYLING.search(run.task) else run.text(path)
    for name in _inputs_like(run, path):
        source = run.inputs.path(name)
        if source is None or name == path or run.workspace.path(name) is None:
            continue
        if filecmp.cmp(file, source, shallow=False) or (
            text
            and len(text) < MAX_CHARS // 2
            and not _CLEANING.search(run.task)
            and _same_lines(text, run.inputs.text(name) or "")
        ):
            return "copied_input", f"is a copy of the input {name}"
    return None


def _same_lines(one: str, other: str) -> bool:
    return one.strip().splitlines() == other.strip().splitlines()


def _inputs_like(run: Run, path: str) -> list[str]:
    """The inputs that the file could have started as, its own earlier self first."""
    plain = is_document(path) and suffix(path) not in _PACKED
    names = [
        name
        for name in run.inputs.names
        if suffix(name) == suffix(path) or (plain and is_document(name) and suffix(name) not in _PACKED)
    ]
    return sorted(names, key=lambda name: name != path)[:MAX_FILES]


def _source_of(run: Run, text: str, sources: list[str]) -> str | None:
    """The text of the input that this is a revision of, unless that had tracked changes of its own."""
    lines = set(filter(None, text.splitlines()))
    for name in sources:
        file, source = run.inputs.path(name), run.inputs.text(name) or ""
        if file and 3 * len(lines & set(source.splitlines())) > len(lines):
            return None if has_revisions(file) else source
    return None


def _plain_additions(text: str, source: str) -> bool:
    """Whether some new line, such as a list of the changes, is there without any mark."""
    new = set(text.splitlines()) - set(source.splitlines())
    return any(line and not re.search(r"\[-|\{\+|\[(?:Tracked|Comment)", line) for line in new)
