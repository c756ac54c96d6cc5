"""Run with a tmpfs and an ordinary folder as arguments: fills the tmpfs at several points of a run."""

import itertools
import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from scenes import CAPABLE, INSTRUCTION, TOTAL, cast, edit, sales, works, writes
from scripted import ScriptedServer

from optimizer import optimize, resume
from optimizer.errors import HarnessoptError

disk, elsewhere = map(Path, sys.argv[1:])
filler, inputs = disk / "filler", sales(elsewhere / "in")
SCRIPT = cast(works, writes(edit("act", {"tools.md": "Act now."})))


def fill():
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))


def fill_at(call):
    numbers = itertools.count(1)

    def script(request):
        if next(numbers) == call:
            fill()
        return SCRIPT(request)

    return script


def fill_after(subject):
    return lambda event: (event.subject, event.state) == (subject, "done") and fill()


with ScriptedServer(SCRIPT) as server:

    def start(out, **options):
        return optimize(INSTRUCTION, input=inputs, out=out, **server.options, **CAPABLE, **options)

    fill()
    with pytest.raises(HarnessoptError, match=r"is full.*start again"):
        start(disk / "late", library=False)
    filler.unlink()
    calm = start(disk / "late", library=False)

    for call, subject in ((1, None), (4, None), (None, "reference"), (None, "select")):
        out, server.script = disk / f"{call}-{subject}", fill_at(call)
        with pytest.raises(HarnessoptError, match=r"is full.*harnessopt resume") as raised:
            start(out, library=False, progress=fill_after(subject))
        if call != 1:
            kept = out / "rollouts" / "reference" / "files"
            assert str(kept) in str(raised.value) and (kept / "total.txt").read_text().strip() == TOTAL
        filler.unlink()
        result = resume(out)
        assert (result.status, result.tokens.total) == (calm.status, calm.tokens.total)
        assert result.deliverables[0].read_text().strip() == TOTAL

    os.environ["HARNESSOPT_HOME"] = str(disk / "home")
    fill()
    result = start(elsewhere / "out")
    assert result.case is None and "full" in " ".join(result.warnings), result.warnings
    assert result.deliverables[0].read_text().strip() == TOTAL
    filler.unlink()
    assert start(elsewhere / "again").case
