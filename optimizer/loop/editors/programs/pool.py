"""The programs for one job, tried on its instances with no model, and the one that evidence favours."""

import ast
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from harness_components.syntax import parse_python
from optimizer.evaluate.tool_runs import ToolRun, run_tool
from optimizer.loop.editors.programs.conditions import strays, unmet
from optimizer.loop.editors.programs.lifting import Lifted, Program, lift
from optimizer.loop.editors.programs.material import Material
from optimizer.rollouts.run import Run
from optimizer.trajectory.names import suffix

TOOL = "do_task"
SCRIPT = f"scripts/{TOOL}.py"
_SECONDS = 30


@dataclass
class Candidate:
    program: Program
    results: list[ToolRun]
    """On each instance, as far as it was worth trying."""
    prompts: set[str] = field(default_factory=set)
    """Those under which it was written."""

    @property
    def gists(self) -> list[str]:
        return [each.gist if each.sound else "" for each in self.results]


@dataclass(frozen=True)
class Winner:
    candidate: Candidate
    witnesses: int
    """The prompts whose programs give its results."""
    strays: int

    @property
    def checked(self) -> bool:
        return sum(each.checked - each.refuted for each in self.candidate.results) > 0

    @property
    def trusted(self) -> bool:
        return self.checked or self.witnesses > 1


class Pool:
    def __init__(self, run: Run, materials: Sequence[Material]) -> None:
        """The materials have one instruction."""
        self._run, self.materials = run, materials
        self._candidates: dict[tuple[str, bool], Candidate] = {}

    async def add(self, program: Program, prompt: str) -> None:
        key = program.code, program.on_tables
        if not program.code or (program.on_tables and unmet(program.code, program.origin)):
            return
        if key not in self._candidates:
            self._candidates[key] = Candidate(program, await self._results(program))
        self._candidates[key].prompts.add(prompt)

    async def _results(self, program: Program) -> list[ToolRun]:
        """A program that fails on the instance that it was written for is not tried on the others."""
        lifted = lift(program, self.materials, checks_inputs=False)
        try:
            compile(lifted.source, TOOL, "exec")
        except (SyntaxError, ValueError):
            return []
        files = {SCRIPT: lifted.source}

        async def on(material: Material) -> ToolRun:
            words = call_on(material, program, lifted)
            return await run_tool(self._run, material.instance, files, words, seconds=_SECONDS)

        return [await on(each) for each in self.materials] if (await on(program.origin)).sound else []

    def winner(self) -> Winner | None:
        usable = [each for each in self._candidates.values() if self._is_usable(each)]
        winners = [
            Winner(each, self._witnesses(each, usable), strays(each.program.code, each.program.origin))
            for each in usable
        ]
        return max(winners, key=_merit, default=None)

    def votes(self, place: int) -> dict[str, set[str]]:
        """For each result on the instance in this place, the prompts whose programs give it."""
        votes: dict[str, set[str]] = {}
        for each in filter(self._is_usable, self._candidates.values()):
            if gist := each.gists[place]:
                votes.setdefault(gist, set()).update(each.prompts)
        return votes

    def _is_usable(self, candidate: Candidate) -> bool:
        """It works on most instances, also by the user's evidence, and its answer depends on the data."""
        gists = list(filter(None, candidate.gists))
        is_constant = len(gists) > 2 and len(set(gists)) == 1 and not candidate.results[0].checked
        # One refuted result may be that of an instance which has drifted, if others are known to be right.
        refuted = sum(each.refuted for each in candidate.results)
        stands = not refuted or sum(each.checked for each in candidate.results) > refuted
        return 2 * len(gists) >= len(self.materials) and not is_constant and stands

    @staticmethod
    def _witnesses(candidate: Candidate, usable: list[Candidate]) -> int:
        def agrees(other: Candidate) -> bool:
            same = Counter(a == b for a, b in zip(candidate.gists, other.gists, strict=True) if a and b)
            return same[True] > 0 and not same[False]

        return len({prompt for other in usable if agrees(other) for prompt in other.prompts})


def call_on(material: Material, program: Program, lifted: Lifted) -> list[str]:
    """With each source replaced by this instance's file in the same place among those of its type."""

    def counterpart(name: str) -> str:
        ours, theirs = (
            [each for each in side.sources if suffix(each) == suffix(name)]
            for side in (program.origin, material)
        )
        return dict(zip(ours, theirs, strict=False)).get(name, name)

    sources = {key: str(value) for key, value in lifted.arguments.items() if value in program.origin.sources}
    return lifted.words(TOOL, **{key: counterpart(name) for key, name in sources.items()})


def _merit(winner: Winner) -> tuple[object, ...]:
    """Among equals, a program on tidy tables copes with messier input, and one that rounds was told to."""
    results, program = winner.candidate.results, winner.candidate.program
    rounds = "round(" in program.code
    size = len(list(ast.walk(parse_python(program.code))))
    users = sum(each.checked for each in results), sum(each.score for each in results)
    sound = sum(each.sound for each in results)
    return *users, winner.trusted, -winner.strays, winner.witnesses, sound, program.on_tables, rounds, -size
