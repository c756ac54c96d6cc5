"""A small task, and the parts that scripted agents, editors and judges play in it."""

import json
import re

from scripted import Reply, bash, steps

from optimizer.models.trials import QUESTIONS

INSTRUCTION = "Add up the amount column of sales.csv and save the sum in total.txt."
TOTAL = "48213.75"
ADD_UP = "awk -F, 'NR > 1 {sum += $2} END {printf \"%.2f\\n\", sum}' sales.csv > total.txt; cat total.txt"
NOTES = 'task_kind = "Add up a column of a table"\ndomain = "bookkeeping"\n'
CAPABLE = {"models": {"openai/scripted": {"agentic": True, "judges": True}}}
"""The options that spare the scripted model its trials."""
WEAK_MODEL = {"context_window": 8192, "agentic": False, "judges": False}
WEAK = {"models": {"openai/scripted": WEAK_MODEL}}
"""The options that make the scripted model stand for the embedded one."""
WEAK_TOML = '[models."openai/scripted"]\n' + "".join(
    f"{k} = {json.dumps(v)}\n" for k, v in WEAK_MODEL.items()
)


def sales(folder):
    """The inputs of INSTRUCTION."""
    folder.mkdir(parents=True)
    rows = (
        "client,amount\nHalvorsen Freight,31200.50\nOkonkwo Textiles,16013.25\nBrightwater Clinic,1000.00\n"
    )
    (folder / "sales.csv").write_text(rows, encoding="utf-8")
    return folder


def works(request):
    return steps(request, bash(ADD_UP), "Saved the sum.")


def narrates(request):
    return f"I will now run:\n```bash\n{ADD_UP}\n```\nThe sum is saved in total.txt."


def sums(plain, when_told):
    """An agent that saves one sum, or the other once its harness says "Act now"."""

    def agent(request):
        # In two parts, so that the sum is not a figure that the model typed.
        total = when_told if "Act now" in request.system else plain
        return steps(request, bash(f"cat sales.csv; echo {total[:1]}''{total[1:]} > total.txt"), "Done.")

    return agent


def edit(name, files=(), scope="behavior", **card):
    """The files of one edit folder, as an agentic editor writes them."""
    card = {"scope": scope, "step": 1, "fault": "It fell short.", "prediction": "It will not.", **card}
    text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in card.items())
    return {f"edits/{name}/{path}": body for path, body in {"edit.toml": text, **dict(files)}.items()}


def skill(name, body, description="Use for this kind of task."):
    return {f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: {description}\n---\n\n{body}\n"}


def writes(*edits, one_a_step=False):
    """An agentic editor that writes these edits and its notes."""
    files = {"edits/notes.toml": NOTES} | {path: text for each in edits for path, text in each.items()}
    calls = [("write", {"path": path, "content": text}) for path, text in files.items()]
    replies = [Reply(calls=[call]) for call in reversed(calls)] if one_a_step else [Reply(calls=calls)]
    return lambda request: steps(request, *replies, "The edits are written.")


def says(verdict="helped", **by_edit):
    """A reviewer that cites the step at which each edit came into play."""

    def review(request):
        asked = re.findall(r'<edit name="(.*?)" came_into_play_at_step="(\d+)"', request.prompt)
        opinions = [
            {
                "edit": name,
                "evidence": "As predicted.",
                "step": int(step),
                "verdict": by_edit.get(name, verdict),
            }
            for name, step in asked
        ]
        return {"opinions": opinions}

    return review


def prefers(text=None):
    """A judge that prefers the one deliverable that holds this text, and otherwise sees a tie."""

    def judge(request):
        holders = [
            side
            for side in "AB"
            if text
            and text in re.search(rf"<deliverable_{side}>(.*)</deliverable_{side}>", request.prompt, re.S)[1]
        ]
        return {"comparison": "By the wanted text.", "better": holders[0] if len(holders) == 1 else "tie"}

    return judge


def trial_answer(first, second, third):
    return {"working": "Step by step.", "first": first, "second": second, "third": third}


def passes_trial(request):
    answers = {prompt: right for questions in QUESTIONS.values() for prompt, right in questions}
    return trial_answer(*answers[request.prompt])


def reads_task(request):
    """Takes the task to ask for the files that it names and that are not among its inputs."""
    inputs, _, task = request.prompt.rpartition("Input files: ")[2].partition("\nTask: ")
    files = [name for name in re.findall(r"[\w/-]+\.[a-z]{2,4}\b", task) if name not in inputs]
    return {"saves": files, "asks": "question" if "?" in task and not files else "new file"}


def is_editor(request):
    return request.system.startswith("You improve the harness")


def is_draft(request):
    """Whether a weak editor is asked for a program."""
    return "\n# Example" in request.body.get("stop", ())


def cast(agent, editor=None, reviewer=None, judge=None, drafter=lambda request: "", **by_schema):
    """One script for all the roles. Further keywords answer structured calls by their type's name."""
    judge = judge or prefers()
    parts = {
        "CodeTrial": passes_trial,
        "JudgeTrial": passes_trial,
        "TaskReading": reads_task,
        "CheckList": lambda request: {"checks": []},
        "Review": reviewer or says(),
        "ReasonedPreference": judge,
        "PrivacyReview": lambda request: {
            "method_only": re.findall(r' item="(\d+)"', request.prompt),
            "lesson": "Act first.",
        },
        **by_schema,
    }

    def script(request):
        if request.schema:
            return parts[request.schema](request)
        if is_draft(request):
            return drafter(request)
        return (editor or writes())(request) if is_editor(request) else agent(request)

    return script
