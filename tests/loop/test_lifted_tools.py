"""A weak editor's tool: programs are drafted, tried on every instance with no model, and one is lifted."""

import json

import pytest
from scenes import WEAK, cast, is_draft
from scripted import ScriptedServer, steps

from office_tasks import Task
from optimizer import optimize, run

JOB = "Total the amount of each team in sales.csv, without refunded sales. Save totals.csv."
KEPT = 'sales[sales["state"] != "refunded"]'
RIGHT = f'result = {KEPT}.groupby("team")["amount"].sum()'
RIGHT_TOO = f'def solve(sales):\n    return {KEPT}.groupby("team").amount.agg("sum").reset_index()'
FORGETS = 'result = sales.groupby("team")["amount"].sum()'
MEANS = f'result = {KEPT}.groupby("team")["amount"].mean()'
CONSTANT = f'{KEPT}\nresult = {{"red": 1, "blue": 2}}'
OPTIONS = {**WEAK, "tools": False, "library": False}


def sales(folder, number, name="sales.csv", header="team,amount,state", extra="", beside=()):
    rows = f'red,"${number},000.25",paid\nred,1,paid\nblue,2,paid\nblue,50,refunded\n' * 2
    (folder / str(number)).mkdir(parents=True)
    for each in (name, *beside):
        (folder / str(number) / each).write_text(f"{header}\n{rows}{extra}")
    return folder / str(number)


def totals(number):
    return ["team,amount", "blue,4.0", f"red,{2 * number}002.5"]


def small_model(*drafts, agent="I would add them up.", arguments=lambda request: {}):
    waiting = list(drafts)

    def drafter(request):
        return f"```python\n{waiting.pop(0) if waiting else 'result = unknown'}\n```"

    def call(request):
        return json.dumps({"tool": "do_task", "arguments": arguments(request)})

    return cast(
        lambda r: steps(r, agent, "Done."),
        drafter=drafter,
        Call=call,
        Plan=lambda _: {"adopt": [], "write": "nothing"},
    )


def learn(tmp_path, script, **options):
    for number in range(1, 5):
        sales(tmp_path / "months", number)
    with ScriptedServer(script) as server:
        options = {"each": tmp_path / "months", "out": tmp_path / "out", **OPTIONS, **options}
        return optimize(JOB, **options, **server.options), server


def lines(result):
    return result.deliverables[0].read_text().splitlines()


def drafts_asked(server):
    return sum(map(is_draft, server.requests))


def test_a_program_that_two_prompts_agree_on_becomes_a_tool_that_notices_drift(tmp_path):
    batch, server = learn(tmp_path, small_model(RIGHT, RIGHT_TOO))

    assert (batch.adopted, batch.holdout.deploy, drafts_asked(server)) == (("lifted-tool",), True, 2)
    assert [lines(task) for task in batch.tasks] == [totals(number) for number in range(1, 5)]
    [offered] = server.requests[-1].body["response_format"]["json_schema"]["schema"]["anyOf"]
    assert offered["properties"]["tool"]["enum"] == ["do_task"]

    surprises = {
        "state holds 'disputed'": (JOB, {"extra": "red,9,disputed\n"}),
        "no column amount": (JOB, {"header": "team,net,state"}),
        "more files than this tool was made for": (JOB, {"beside": ["sales-late.csv"]}),
        "a task with other words": (JOB.replace("without", "with"), {}),
    }
    for number, (said, (task, change)) in enumerate(surprises.items(), start=5):
        with ScriptedServer(small_model()) as server:
            given = {"input": sales(tmp_path / "new", number, **change), "out": tmp_path / f"run-{number}"}
            result = run(task, harness=batch.harness, **given, **OPTIONS, **server.options)
        assert (result.exit_code, list(result.out.rglob("totals.csv"))) == (1, [])
        assert said in " ".join(result.handover.doubts)


@pytest.mark.parametrize(
    "drafts",
    [[RIGHT], [RIGHT, MEANS], [FORGETS] * 3, [CONSTANT] * 3, [RIGHT, "1 / 0", "1 / 0", RIGHT]],
    ids=["alone", "disagreeing", "without a stated condition", "one answer everywhere", "under one prompt"],
)
def test_no_tool_is_made_of_a_program_that_nothing_vouches_for(tmp_path, drafts):
    batch, _ = learn(tmp_path, small_model(*drafts), rounds=1)
    assert not batch.adopted and not batch.components


def test_a_loose_check_vouches_for_no_program(tmp_path):
    batch, _ = learn(tmp_path, small_model(MEANS), check="test -s totals.csv", rounds=1)
    assert not batch.components


def test_the_agents_own_program_is_a_witness_even_if_the_raw_file_defeated_it(tmp_path):
    own = f'import pandas as pd\nsales = pd.read_csv("sales.csv")\n{RIGHT}\n(result / 1).to_csv("totals.csv")'
    batch, server = learn(tmp_path, small_model(RIGHT_TOO, agent=f"```python\n{own}\n```"))
    assert (batch.adopted, drafts_asked(server), lines(batch.tasks[3])) == (("lifted-tool",), 1, totals(4))


def test_the_users_evidence_outweighs_agreement(tmp_path):
    (tmp_path / "right" / "1").mkdir(parents=True)
    (tmp_path / "right" / "1" / "totals.csv").write_text("\n".join(totals(1)))
    batch, _ = learn(tmp_path, small_model(MEANS, MEANS, RIGHT), expected=tmp_path / "right")
    assert lines(batch.tasks[3]) == totals(4)


def test_a_key_in_a_table_is_not_shown_to_the_editor(tmp_path):
    key = "sk-" + "a1B2" * 8
    for number in range(1, 3):
        sales(tmp_path / "months", number, header="team,amount,state,key", extra=f"red,1,paid,{key}\n")
    with ScriptedServer(small_model(RIGHT, RIGHT_TOO)) as server:
        optimize(JOB, each=tmp_path / "months", out=tmp_path / "out", rounds=1, **OPTIONS, **server.options)
    drafts = [request.text for request in server.requests if is_draft(request)]
    assert "[key]" in drafts[0] and not any(key[:12] in text for text in drafts)


def test_what_the_instruction_changes_becomes_a_parameter(tmp_path):
    wording = "Total the {} of each team in {}, without refunded sales. Save {}."
    names = [(column, f"{column}s.csv", f"{column}-sums.csv") for column in ("amount", "fee", "price")]
    tasks = [
        Task(instruction=wording.format(*each), inputs=sales(tmp_path, n, each[1], f"team,{each[0]},state"))
        for n, each in enumerate(names, start=1)
    ]
    first = [code.replace("sales", "amounts") for code in (RIGHT, RIGHT_TOO)]

    def arguments(request):
        chosen = next(each for each in names if each[1] in request.prompt)
        return dict(zip(("column_name", "source_name", "output_name"), chosen, strict=True))

    with ScriptedServer(small_model(*first, arguments=arguments)) as server:
        batch = optimize(*tasks, out=tmp_path / "out", **OPTIONS, **server.options)

    assert batch.holdout.deploy and lines(batch.tasks[2]) == ["team,price", *totals(3)[1:]]
    form = server.requests[-1].body["response_format"]["json_schema"]["schema"]["anyOf"][0]
    assert form["properties"]["arguments"]["properties"]["column_name"]["enum"] == ["price"]

    narrower = Task(instruction=tasks[2].instruction + " Over 7 only.", inputs=tasks[2].inputs)
    with ScriptedServer(small_model(arguments=arguments)) as server:
        result = run(narrower, harness=batch.harness, out=tmp_path / "new", **OPTIONS, **server.options)
    assert "a task with other words" in " ".join(result.handover.doubts)


def test_a_file_with_a_new_name_each_time_becomes_a_parameter(tmp_path):
    (tmp_path / "each").mkdir()
    for number in range(1, 5):
        (sales(tmp_path, number) / "sales.csv").rename(tmp_path / "each" / f"w{number}.csv")
    drafts = [code.replace("sales", "w3") for code in (RIGHT, RIGHT_TOO)]
    script = small_model(*drafts, arguments=lambda r: {"source_name": r.prompt.split(": ")[1].split()[0]})
    with ScriptedServer(script) as server:
        task = JOB.replace("sales.csv", "the export")
        batch = optimize(task, each=tmp_path / "each", out=tmp_path / "out", **OPTIONS, **server.options)
    assert batch.holdout.deploy and lines(batch.tasks[3]) == totals(4)
