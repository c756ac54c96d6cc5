"""Shows what a guard would have done in the recorded run: `python replay.py GUARD.py`.

It is copied into the editor's workshop, so it needs the standard library alone. After the start, the guard
sees the files as the run left them.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

WORKSHOP = Path(__file__).resolve().parent
PYTHON = shutil.which("harness-python") or sys.executable
"""The one in which guards run."""


def replay(guard: Path, files: Path) -> None:
    fired: Counter[str] = Counter()
    shutil.copytree(WORKSHOP / "inputs", files, symlinks=True, dirs_exist_ok=True)
    for event in json.loads((WORKSHOP / "reference" / "events.json").read_text(encoding="utf-8")):
        command = [PYTHON, str(WORKSHOP / "guard_host.py"), str(guard)]
        given = json.dumps(event | {"fired": fired})
        said = subprocess.run(command, input=given, cwd=files, text=True, stdout=subprocess.PIPE, check=True)
        for answer in json.loads(said.stdout.splitlines()[-1]):
            fired[answer["guard"]] += 1
            print(f"step {event['step']}, {event['event']}: {answer['action']}: {answer['text']}")
        if event["event"] == "start":
            shutil.copytree(WORKSHOP / "reference" / "deliverables", files, dirs_exist_ok=True)
    print(f"Events on which it acted: {fired.total()}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        replay(Path(sys.argv[1]).resolve(), Path(folder))
