"""Study folders whose records are given and not run, so that large ones can be reported on quickly."""

import random

from optimizer.models.ledger import Tokens
from optimizer.rollouts.folder import locked
from optimizer.studies.design import load_design
from optimizer.studies.folder import Record, StudyFolder, unscored
from optimizer.studies.plan import make_plan
from optimizer.support.json_files import write_json

PRICES = {"weak": 0.1e-6, "strong": 3e-6}


def usual(arm, luck):
    """The score, tokens and dollars of a run. The weak model starts behind and ends ahead."""
    is_strong, does = "strong" in arm.model, arm.method.does
    learned = does in ("optimize", "frozen") and not arm.method.without
    score = min(100, max(0, (80 if learned else 55 if is_strong else 25) + luck.gauss(0, 15)))
    tokens = round(luck.uniform(0.7, 1.3) * {"optimize": 40_000, "reruns": 120_000}.get(does, 4_000))
    price = PRICES["strong" if is_strong else "weak"]
    return score, tokens, tokens * price * (3 if does == "optimize" else 1.1)


def recorded(out, design, outcome=usual, **options):
    """Lays the study out, with a record for each run for which `outcome(arm, luck)` gives figures."""
    folder, luck = StudyFolder(out), random.Random(0)
    plan = make_plan(load_design(design, **{"tasks": "starter:reporting@1"} | options))
    with locked(folder.path):
        write_json(folder.plan_file, plan)
    for group in plan.groups():
        for arm in group.arms:
            if figures := outcome(arm, luck):
                score, tokens, usd = figures
                row = unscored(group, arm, "").row.model_copy(
                    update={"score": score, "tokens": tokens, "usd": usd, "status": "completed"}
                )
                record = Record(row=row, tokens=Tokens(total=tokens), spent_tokens=tokens, spent_usd=usd)
                folder.save(group, arm, record)
    return folder.path
