"""GEPA as a peer: it rewrites `instructions.md`, given the grader, on self-edit's instances and tokens.

    pip install gepa==0.1.4
    python benchmarks/gepa_peer.py OUT jobs:reporting [--model NAME]

OUT is a folder in which recurring.py has run `self-edit` with that model. The script prints the command that
scores the harnesses. Run it again to go on after an interruption: what was paid for is replayed.

GEPA keeps its defaults. It always gets one iteration, and finishes the one in which the budget runs out.
"""

import argparse
import asyncio
import json
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import gepa
from gepa.strategies.instruction_proposal import InstructionProposalSignature
from recurring_runs import Graded, folder_for, read_rows, run_tasks, write_harness, write_whole

from harness_components.edit import slug
from harness_components.harness import Harness
from harness_components.load import base
from harness_components.validate import problems
from office_tasks import load_task
from office_tasks.suite import catalog
from optimizer.evaluate.views import inputs_text
from optimizer.models.connect import Models, look_up
from optimizer.models.gateway import Gateway
from optimizer.models.ledger import CallTag, Ledger
from optimizer.models.model import Reply, estimate_tokens
from optimizer.settings import load_settings
from optimizer.support.text import clip
from optimizer.trajectory.digest import digest
from optimizer.trajectory.load import load_trajectory

PART = "instructions.md"
PROMPT_SHARE = 0.65
"""Of the context. A quarter is for the reply, and the rest allows for error in the estimate."""


def harness_of(candidate: dict[str, str]) -> Harness:
    return base().with_files(candidate)


class Adapter:
    """Calls are numbered, so that a second start finds each finished run and reflection again."""

    propose_new_texts = None

    def __init__(self, folder: Path, budget: int, options: dict[str, Any]) -> None:
        self.folder, self.budget, self.options = folder, budget, options
        self.model = load_settings(**options).for_model("agent")
        self.window = look_up(*self.model).context_window
        self.tokens = self.evaluations = self.asked = self.answered = self.cut_off = 0

    def evaluate(self, batch: list[str], candidate: dict[str, str], capture_traces: bool = False) -> Any:
        self.evaluations += 1
        harness = harness_of(candidate)
        # The product would refuse it, for example as too long for the context.
        if problems(harness, self.window):
            nothing = [None] * len(batch)
            return gepa.EvaluationBatch(nothing, [0.0] * len(batch), nothing)
        folder = folder_for(self.folder, self.evaluations, harness.hash, *batch)
        options = {"harness": write_harness(self.folder, harness), "seed": self.evaluations, **self.options}
        graded = run_tasks(batch, folder, **options)
        self.tokens += sum(each.tokens for each in graded.values())
        scores = [(graded[task].score.score or 0) / 100 for task in batch]
        return gepa.EvaluationBatch(batch, scores, [(task, graded[task]) for task in batch])

    def make_reflective_dataset(self, candidate: dict[str, str], evaluated: Any, parts: list[str]) -> Any:
        """The examples, as full as the context allows."""
        self.asked += 1
        room = self.window
        while True:
            examples = [example(task, graded, room) for task, graded in evaluated.trajectories]
            shown = {"current_instruction_doc": candidate[PART], "dataset_with_feedback": examples}
            size = estimate_tokens(InstructionProposalSignature.prompt_renderer(shown))
            if size <= self.window * PROMPT_SHARE or room < 100:
                return {PART: examples}
            room = room * 4 // 5

    def reflect(self, prompt: str) -> str:
        reply = asyncio.run(self._complete(prompt))
        self.tokens += reply.usage.input + reply.usage.output
        self.answered += 1
        self.cut_off += reply.cut_off
        return reply.text

    async def _complete(self, prompt: str) -> Reply:
        async with Models() as models:
            model = await models.connect(*self.model)
            # The embedded model's usual limit suits an agent's step. This is the longest text that may run.
            longest = max(model.max_output_tokens, min(self.window // 4, 4096))
            model = model.model_copy(update={"max_output_tokens": longest})
            with closing(Ledger(self.folder / "reflections.db")) as ledger:
                tag = CallTag(f"reflection-{self.asked}", "editor", "propose")
                messages = [{"role": "user", "content": prompt}]
                return await Gateway(ledger).complete(model, messages, tag, seed=self.asked)

    def should_stop(self, state: Any) -> bool:
        # GEPA logs a failed reflection and goes on, which would spend its budget on nothing.
        if self.answered < self.asked:
            raise SystemExit("A reflection failed; see above. Run the command again to go on.")
        return state.i >= 0 and self.tokens >= self.budget


def example(task: str, graded: Graded, room: int) -> dict[str, str]:
    """The instruction is whole, and each other part has at most `room` characters."""
    with tempfile.TemporaryDirectory() as scratch:
        loaded = load_task(task, Path(scratch)).task
        inputs = clip(inputs_text(loaded, room), room)
    trajectory = load_trajectory(Path(graded.result["rollouts"][0]["files"]).with_name("rollout.json"))
    failed = [f"- {check.name}: {check.detail}" for check in graded.score.checks if check.passed is False]
    feedback = [
        f"Score: {graded.score.score or 0:.0f} of 100.",
        *(["Failed checks:", *failed] if failed else []),
    ]
    return {
        "Inputs": f"{loaded.instruction}\n\n{inputs}",
        "Generated Outputs": digest(trajectory, (), max_chars=room),
        "Feedback": clip("\n".join(feedback), room),
    }


def learn(row: dict[str, Any], out: Path, target: Path, options: dict[str, Any]) -> None:
    """`row` is one of self-edit's, and says what that had to learn from."""
    folder = folder_for(out / "learning", "gepa", row["model"], row["learned_on"])
    adapter = Adapter(folder, row["learning_tokens"], options)
    result = gepa.optimize(
        seed_candidate={PART: base().files[PART]},
        trainset=list(map(str, catalog.expand(row["learned_on"]))),
        adapter=adapter,
        reflection_lm=adapter.reflect,
        stop_callbacks=adapter.should_stop,
    )
    harness_of(result.best_candidate).write(target / row["family"])
    notes = {
        "learning_tokens": adapter.tokens,
        "budget": adapter.budget,
        "reflections": adapter.answered,
        "reflections_cut_off": adapter.cut_off,
        "scores_of_candidates": result.val_aggregate_scores,
    }
    write_whole(target / f"{row['family']}.json", json.dumps(notes, indent=1))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=lambda text: Path(text).resolve())
    parser.add_argument("families", nargs="+", help="families, suites or halves, with no seeds")
    parser.add_argument("--model", default="local")
    parser.add_argument("--api-base")
    given = parser.parse_args(arguments)
    families = dict.fromkeys(task.family for name in given.families for task in catalog.expand(name))
    own = (
        row for row in read_rows(given.out) if (row["model"], row["harness"]) == (given.model, "self-edit")
    )
    rows = {row["family"]: row for row in own}
    if missing := [family for family in families if family not in rows]:
        raise SystemExit(
            f"Run self-edit with {given.model} first, to set the budget of {', '.join(missing)}."
        )
    target = given.out / "gepa" / slug(given.model)
    for family in families:
        if not (target / f"{family}.json").exists():
            learn(rows[family], given.out, target, {"model": given.model, "api_base": given.api_base})
    print(
        f"python benchmarks/recurring.py run {given.out} given {' '.join(given.families)} "
        f"--model {given.model} --name gepa --harnesses {target}"
    )


if __name__ == "__main__":
    main()
