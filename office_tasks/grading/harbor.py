"""Runs a Harbor task's verifier without its container."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from office_tasks.grading.base import Check, Finding, Unscored
from office_tasks.grading.hidden_tests import last_line, run_command, run_pytest, staged
from office_tasks.grading.submission import Submission

Places = dict[str, str]
"""A folder of the container, and where it lies in the workspace."""


class Verifier(Check, frozen=True):
    kind: Literal["harbor"] = "harbor"
    places: Places
    timeout: float
    pytest_only: bool
    """Run the `test_*.py` files instead of `test.sh`, which would first install pytest from the network."""


def relocate(text: str, places: Places) -> str:
    folders = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))

    def moved(match: re.Match[str]) -> str:
        place = places[match[1]]
        if place == ".":
            return match[3] or "./"
        return place + match[2] + match[3]

    return re.sub(rf"(?<![\w/.~}})-])({folders})(?![\w-]|\.\w)(/?)(\w?)", moved, text)


async def check_verifier(check: Verifier, work: Submission) -> Finding:
    async with staged(work) as folder:
        places = {source: str(folder / "workspace" / target) for source, target in check.places.items()}
        places |= {"/tests": str(folder / "grading"), "/logs": str(folder / "logs")}
        for script in (path for path in (folder / "grading").rglob("*") if path.suffix in (".py", ".sh")):
            text = script.read_text(encoding="utf-8", errors="surrogateescape")
            script.write_text(relocate(text, places), encoding="utf-8", errors="surrogateescape")
            script.chmod(0o755)
        rewards = folder / "logs" / "verifier"
        rewards.mkdir(parents=True)
        if check.pytest_only:
            return await run_pytest(".", work, folder, timeout=check.timeout)
        argv = ["bash", "-c", "cd workspace && exec bash ../grading/test.sh"]
        output = await run_command(argv, work, folder, check.timeout)
        reward = _reward(rewards)
    if reward is None or not 0 <= reward <= 1:
        raise Unscored(f"tests/test.sh wrote no reward from 0 to 1: {last_line(output)}")
    return Finding(earned=reward)


def _reward(folder: Path) -> float | None:
    """As Harbor reads it: the JSON file if there is one, and otherwise the text."""
    files = (folder / name for name in ("reward.json", "reward.txt"))
    if path := next((each for each in files if each.is_file() and not each.is_symlink()), None):
        with suppress(ValueError, TypeError, KeyError):
            text = path.read_text(encoding="utf-8")
            value = json.loads(text) if path.suffix == ".json" else text
            if isinstance(value, dict):
                value = value[next(iter(value)) if len(value) == 1 else "reward"]
            return float(value)
    return None
