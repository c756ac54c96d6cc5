"""Stock mini-swe-agent against the `default` arm of a study: same tasks, model, limits, sandbox and graders.

    python -m venv /tmp/mini-venv && /tmp/mini-venv/bin/pip install --no-deps mini-swe-agent==2.4.6
    python benchmarks/mini_swe_agent.py STUDY OUT --venv /tmp/mini-venv

Run it with harnessopt's Python, which has the libraries that mini-swe-agent's loop needs. The same command
resumes it. Prompts, parser and limits are those of its `mini_textbased.yaml`. The second row differs only in
that it also accepts a plain bash fence; the two share every reply until that matters.
"""

import argparse
import asyncio
import hashlib
import json
import os
import platform
import re
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import yaml
from pydantic import BaseModel
from tabulate import tabulate

from office_tasks import grade, load_task
from office_tasks.task import ANSWER_FILE
from optimizer.disclosure import Setup
from optimizer.errors import HarnessoptError, ModelError, UsageError
from optimizer.evaluate.graders import SandboxRunner, as_given
from optimizer.loop.records import REFERENCE
from optimizer.models import provider
from optimizer.models.connect import Models
from optimizer.rollouts.folder import locked
from optimizer.sandbox import Access, open_sandbox, workspace
from optimizer.sandbox.copying import copy_inputs
from optimizer.studies.figures import points, with_interval
from optimizer.studies.folder import StudyFolder
from optimizer.studies.methods import DEFAULT
from optimizer.studies.results import RESULTS_FILE, ResultRow, write_results
from optimizer.studies.statistics.paired import paired_difference
from optimizer.support.json_files import read_json, write_json

ROWS = {
    "mini-swe-agent": {},
    "mini-swe-agent-bash-fence": {"action_regex": r"```(?:mswea_bash_command|bash|sh)\s*\n(.*?)\n```"},
}


class Text(BaseModel):
    text: str


def import_mini(venv, out):
    """Its folder leaves the path again, since the sandbox's Python would offer whatever is on it."""
    if not (found := next(venv.glob("lib/*/site-packages/minisweagent"), None)):
        raise UsageError(f"{venv} holds no mini-swe-agent. The top of this script says how to install it.")
    provider.litellm()
    os.environ.update(MSWEA_SILENT_STARTUP="1", MSWEA_GLOBAL_CONFIG_DIR=str(out))
    sys.path.append(str(found.parent))
    import minisweagent

    sys.path.remove(str(found.parent))
    return minisweagent


def sandboxed(sandbox, files, scratch, config):
    from minisweagent.environments.local import LocalEnvironment

    class SandboxEnvironment(LocalEnvironment):
        def execute(self, action, cwd="", *, timeout=None):
            access = Access(cwd=files, scratch=scratch, writable=[files], env=self.config.env)
            command, seconds = ["bash", "-c", action["command"]], self.config.timeout
            done = asyncio.run(sandbox.run(command, access, timeout=seconds))
            late = f"The command timed out after {seconds} seconds." if done.timed_out else ""
            output = {"output": done.output, "returncode": done.exit_code, "exception_info": late}
            self._check_finished(output)
            return output

        def get_template_vars(self, **extra):
            return platform.uname()._asdict()

    return SandboxEnvironment(**config)


def remembering(model, seed, replies, config):
    """Its text-mode model. Replies are kept by request, so neither a resume nor the second row pays twice."""
    from minisweagent.models.litellm_textbased_model import LitellmTextbasedModel

    litellm = provider.litellm()
    key = model.api_key.get_secret_value() if model.api_key else None
    endpoint = {"api_base": model.settings.api_base, "api_key": key, "timeout": model.settings.timeout}

    class RememberingModel(LitellmTextbasedModel):
        abort_exceptions = (*LitellmTextbasedModel.abort_exceptions, litellm.BadRequestError)
        calls = tokens = 0
        last_reply = ""

        def _query(self, messages):
            said = [(message["role"], message["content"]) for message in messages]
            kept = replies / f"{hashlib.sha256(ascii(said).encode()).hexdigest()[:24]}.json"
            if not kept.exists():
                # Each step has the seed that our agent's had.
                own_seed = (seed + self.calls + 1) % 2**31
                sent = provider.parameters(model, seed=own_seed, max_tokens=model.max_output_tokens)
                reply = super()._query(messages, max_retries=0, **endpoint, **sent)
                write_json(kept, Text(text=reply.model_dump_json()))
            self.calls += 1
            response = litellm.ModelResponse(**json.loads(read_json(kept, Text).text))
            self.tokens += response.usage.total_tokens
            self.last_reply = response.choices[0].message.content or ""
            return response

        def _calculate_cost(self, response):
            return {"cost": 0.0}  # The step limit is the only one, as for our agent.

    return RememberingModel(model_name=model.name, **config)


def attempt(mini, run, model, folder, parser):
    """Leaves the workspace in `folder`, and gives how the agent stopped and the tokens that it used."""
    from minisweagent.agents.default import DefaultAgent

    config = yaml.safe_load((mini.package_dir / "config/mini_textbased.yaml").read_text(encoding="utf-8"))
    task, setup, files = run.manifest().task, run.load(Setup, "setup"), folder / "files"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    copy_inputs(task.inputs, files)
    speaker = remembering(
        model, run.rollout(REFERENCE).seed, folder.parent / "replies", config["model"] | parser
    )
    limits = {"step_limit": setup.max_steps, "output_path": folder / "trajectory.json"}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        environment = sandboxed(open_sandbox(setup.sandbox), files, Path(scratch), config["environment"])
        try:
            ending = DefaultAgent(speaker, environment, **config["agent"] | limits).run(task.instruction)
        except Exception as error:
            # Only a full context is the agent's own doing.
            if not (
                isinstance(error, provider.litellm().BadRequestError) and "context" in str(error).lower()
            ):
                raise ModelError(f"{type(error).__name__}; see {limits['output_path']}") from error
            ending = {"exit_status": "ContextFull", "submission": ""}
    workspace.remove_unsafe(files)
    # As for our agent, a final message counts as the answer where the task wants one.
    changes = workspace.changes(task.inputs, files)
    answer = task.answer_file or (None if changes.written or changes.deleted else ANSWER_FILE)
    message = ending["submission"] or re.sub(r"```.*?```", "", speaker.last_reply, flags=re.S)
    if answer and message.strip() and not (files / answer).exists():
        (files / answer).parent.mkdir(parents=True, exist_ok=True)
        (files / answer).write_text(message.strip() + "\n", encoding="utf-8")
    return ending["exit_status"], speaker.tokens


def both_rows(mini, run, model, ours, place):
    rows = []
    for name, parser in ROWS.items():
        kept = place / f"{name}.json"
        row = ours.model_copy(update={"harness": name, "folder": f"{place.name}/{name}"})
        if not kept.exists():
            try:
                status, tokens = attempt(mini, run, model, place / name, parser)
            except HarnessoptError as error:
                print(f"{ours.task}, {name}: missing. {error}", file=sys.stderr)
                rows.append(row.model_copy(update={"score": None, "status": "missing", "tokens": None}))
                continue
            with tempfile.TemporaryDirectory() as scratch:
                task = as_given(load_task(ours.task, Path(scratch)), run)
                runner = SandboxRunner(run.manifest().settings.sandbox)
                graded = asyncio.run(grade(task, place / name / "files", runner=runner, whole_workspace=True))
            outcome = {"score": graded.score, "status": status, "tokens": tokens, "usd": None}
            write_json(kept, row.model_copy(update=outcome))
            print(f"{ours.task}, {name}: {status}, scored {graded.score}", file=sys.stderr)
        rows.append(read_json(kept, ResultRow))
    return [ours, *rows]


def table(rows):
    by_name = {name: [row for row in rows if row.harness == name] for name in (DEFAULT, *ROWS)}
    lines = []
    for name, own in by_name.items():
        scored = [row for row in own if row.score is not None]
        lead = paired_difference(by_name[DEFAULT], own) if name != DEFAULT else None
        lines.append(
            {
                "Agent": name,
                "Scored": f"{len(scored)} of {len(own)}",
                "Score": f"{fmean(row.score for row in scored):.1f}" if scored else "",
                "Tokens a task": f"{fmean(row.tokens for row in scored):,.0f}" if scored else "",
                "default's lead": points(lead.gain) if lead else "",
                "default's token ratio": with_interval(lead.token_ratio, ".2f")
                if lead and lead.token_ratio
                else "",
                "Endings": ", ".join(f"{s} {n}" for s, n in Counter(row.status for row in own).most_common()),
            }
        )
    return tabulate(lines, "keys", tablefmt="github", disable_numparse=True)


async def compare(study, out, venv, concurrency):
    """Takes the tasks on which `default` has a score so far."""
    if not study.plan_file.is_file():
        raise UsageError(f"{study.path} is not the folder of a study.")
    plan, mini = study.plan(), import_mini(venv, out)
    arms = [arm for arm in plan.arms if arm.name == DEFAULT and not arm.unseen]
    if len(arms) != 1 or plan.grading.judge:
        raise UsageError(f"{study.path} must have one model, agent and harness, and no grader for rubrics.")
    [arm], loop = arms, asyncio.get_running_loop()
    records = [(group, study.record(group, arm)) for group in plan.groups() if arm in group.arms]
    async with Models() as models:
        model = await models.connect(*arm.settings.for_model("agent"))
        pool = ThreadPoolExecutor(concurrency)
        try:
            jobs = [
                loop.run_in_executor(pool, both_rows, mini, study.run(v, arm.id), model, r.row, out / v.id)
                for v, r in records
                if not r.failure
            ]
            rows = [row for found in await asyncio.gather(*jobs) for row in found]
        finally:
            pool.shutdown(cancel_futures=True)
    write_results(out / RESULTS_FILE, rows)
    print(f"mini-swe-agent {mini.__version__} on {arm.model}, {len(jobs)} of {len(records)} tasks\n")
    print(table(rows))
    return int(any(row.score is None for row in rows))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("study", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--venv", type=Path, required=True, help="where mini-swe-agent is installed")
    parser.add_argument("--concurrency", type=int, default=1, help="tasks at once (default: 1)")
    given = parser.parse_args()
    study, out = StudyFolder(given.study), given.out.resolve()
    try:
        if out == study.path:
            raise UsageError(
                f"OUT needs a folder of its own, or the study's {RESULTS_FILE} would be replaced."
            )
        with locked(out):
            return asyncio.run(compare(study, out, given.venv, given.concurrency))
    except HarnessoptError as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main())
