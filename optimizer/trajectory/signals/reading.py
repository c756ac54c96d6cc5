"""What the agent never looked at: its inputs, or its own output."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import chain

from optimizer.support.text import listed
from optimizer.trajectory import calls
from optimizer.trajectory.names import base_name, is_document, is_named_in, mentions
from optimizer.trajectory.signals.run import MAX_FILES, Act, Run
from optimizer.trajectory.types import Signal

_SWEEP = re.compile(r"listdir|scandir|iterdir|os\.walk|\bgrep\s+-\w*[rR]|\brg\s|-exec\b|\bxargs\b")
_WILDCARD = re.compile(r"[\w.-]{0,80}\*[\w.*-]*")
_PAGE = re.compile(r"\blines (\d+)\s*(?:-|–|to)\s*(\d+) (?:of|out of) (\d+)", re.IGNORECASE)
_READING = re.compile(r"(?:\b(?:cat|head|documents) |(?:read\w*|load\w*|Document|print\(open)\()[\w./'\"]*$")
_HOUSEKEEPING = re.compile(r"(?:git|rm|mv|cp|mkdir|chmod|touch|tee|printf|apply_patch)\b")
_CODE = re.compile(r"\.(?:py|[jt]sx?|go|rs|java|rb|php|c|cpp|cs|swift|kt)$")


def unopened_inputs(run: Run) -> Iterator[Signal]:
    readers = [act for act in run.acts if _can_read(act)]
    typed = "\n".join([run.opening, *(act.typed for act in readers)])
    notes = "\n".join(action.text for step in run.steps for action in step.guards if action.action == "note")
    wildcards = {pattern for act in readers for pattern in _wildcards(act)}
    unread = [
        name
        for name in _expected_inputs(run)
        if not is_named_in(name, typed)
        and not any(fnmatch(base_name(name), pattern) for pattern in wildcards)
        and not _shown(run, name, notes)
    ]
    if unread:
        # Where the agent was shown the name, or else where it went on to write without the file.
        shown = (act.step.number for act in run.acts if is_named_in(unread[0], act.call.output))
        writes = (act.step.number for act in run.acts if act.wrote)
        step = next(chain(shown, writes), run.last_step)
        yield Signal(kind="unread_input", step=step, detail=f"never opened {listed(unread, 8)}")


def half_read_inputs(run: Run) -> Iterator[Signal]:
    """Documents whose reader said "lines 0-199 of 463", and whose other pages were never asked for."""
    pages: dict[str, list[tuple[int, int, int, int]]] = {}
    whole: set[str] = set()
    for act in run.acts:
        path = calls.path_of(act.call)
        page = _PAGE.search(act.call.output[:300]) or _PAGE.search(act.call.output[-300:])
        if not page and calls.is_lookup(act.call) and not act.call.failed and len(act.call.arguments) == 1:
            whole.add(path)
        elif page and is_document(path) and run.last_write(path) is None:
            pages.setdefault(path, []).append((int(page[1]), int(page[2]), int(page[3]), act.step.number))
    gaps: dict[str, int] = {}
    for path, read in pages.items():
        reached, seen, total = -1, 0, read[0][2]
        for first, last, _, _ in sorted(read):
            seen += max(0, last - max(first - 1, reached))
            reached = max(reached, last)
        scripted = any(calls.script(act.call) and is_named_in(path, act.typed) for act in run.acts)
        if total - seen > 1 and not scripted and path not in whole:
            gaps[f"{base_name(path)} ({seen} of {total} lines)"] = read[-1][3]
    if gaps:
        detail = f"read only part of {listed(list(gaps), 8)}"
        yield Signal(kind="unread_input", step=min(gaps.values()), detail=detail)


def outputs_not_reopened(run: Run) -> Iterator[Signal]:
    unchecked = {}
    for path in run.results:
        index = run.last_write(path)
        if index is not None and not _reopened(run, path, index):
            unchecked[path] = run.acts[index].step.number
    # Without named results, scratch files are among these: one checked document is taken for the result.
    if unchecked and (
        run.expected.files or len(unchecked) == len(run.results) or any(map(_CODE.search, unchecked))
    ):
        check = "run or tested" if all(map(_CODE.search, unchecked)) else "opened"
        detail = f"{listed(list(unchecked))} was not {check} after it was last written"
        yield Signal(kind="output_not_reopened", step=max(unchecked.values()), detail=detail)


def _expected_inputs(run: Run) -> list[str]:
    """The inputs that the task names; if it names none, all of a small set of documents."""
    names = run.inputs.names if run.files else _first_listing(run)
    in_task = {base_name(found.name) for found in mentions(run.task, names)}
    if named := [name for name in names if base_name(name) in in_task]:
        return named[:MAX_FILES]
    if len(names) > MAX_FILES or any(map(_CODE.search, names)):
        return []
    return [name for name in names if is_document(name) or name.endswith(".json")]


def _first_listing(run: Run) -> tuple[str, ...]:
    for act in run.acts:
        if act.wrote:
            break
        if calls.is_listing(act.call) and not act.call.failed:
            return tuple(dict.fromkeys(found.name for found in mentions(act.call.output[:50_000])))
    return ()


def _can_read(act: Act) -> bool:
    call = act.call
    if _CODE.search(calls.path_of(call)):  # A script that is written now may be run later.
        return True
    return not (calls.is_listing(call) or calls.is_file_writer(call) or calls.is_bookkeeping(call))


def _wildcards(act: Act) -> list[str]:
    """Patterns of the files that a call goes through without naming them."""
    if act.call.own or _SWEEP.search(act.typed) or act.call.tool.lower() == "grep":
        return ["*"]
    patterns = [pattern for pattern in _WILDCARD.findall(act.typed) if re.search(r"\*\.[A-Za-z*]", pattern)]
    return patterns + (
        ["*"] if re.search(r"""/\*(?![.\w])|['"]\*['"]|\b(?:cat|head|in) \*""", act.typed) else []
    )


def _shown(run: Run, name: str, notes: str) -> bool:
    """Whether a line of the file came up in some result, as when a ready-made script prints it."""
    lines = [line.strip() for line in (run.inputs.text(name) or "")[:2000].splitlines()]
    line = max(lines, key=len, default="")[:60]
    return len(line) >= 12 and (line in notes or any(line in act.call.output for act in run.acts))


def _reopened(run: Run, path: str, index: int) -> bool:
    """A document is checked by reading it, and code by running it."""
    write = run.acts[index]
    if write.call.own:
        return True
    later = [act for act in run.acts[index + 1 :] if _can_read(act) and not calls.is_file_writer(act.call)]
    if _CODE.search(path):
        afterwards = chain([calls.programs(write.call)[1:]], (calls.programs(act.call) for act in later))
        return any(map(_runs_code, afterwards))
    code, name = calls.script(write.call), base_name(path)
    if code.count(name) > 1 and _READING.search(code[: code.rindex(name)][-60:]):
        return True
    actions = (action for step in run.steps if step.number >= write.step.number for action in step.guards)
    return any(is_named_in(path, action.text) for action in actions) or any(
        is_named_in(path, act.typed)
        or "git diff" in calls.programs(act.call)
        or (_runs_code(calls.programs(act.call)) and (not is_document(path) or name in act.call.output))
        for act in later
    )


def _runs_code(programs: list[str]) -> bool:
    return any(not calls.only_looks(program) and not _HOUSEKEEPING.match(program) for program in programs)
