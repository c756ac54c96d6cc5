"""The loop on professional work. The scripted agent hands in prepared drafts."""

import pytest
from scenes import cast, edit, prefers, skill, writes
from scripted import Reply, bash, call, steps

from office_tasks.suite.writer import generate
from optimizer import score

METHOD = "Work out every quantity again from the source that governs it."


def drafts(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return bash(f"cp -r {folder}/. .")


@pytest.mark.parametrize(
    ("family", "proposed", "skill_name", "fault"),
    [
        (
            "office/budget-memo",
            edit("reconcile", skill("reconcile", METHOD), scope="domain"),
            "reconcile",
            None,
        ),
        (
            "office/procedural-order",
            edit("redline", scope="domain", adopt="redline"),
            "redline",
            "invisible_change",
        ),
    ],
)
def test_a_domain_edit_repairs_the_work(play, tmp_path, family, proposed, skill_name, fault):
    instance, folder = generate(family, 3), tmp_path / "drafts"
    careless, careful = (
        drafts(folder / "a", instance.plausible_wrong),
        drafts(folder / "b", instance.solution),
    )
    read_all = Reply(calls=[("read", {"path": name}) for name in instance.inputs])

    def agent(request):
        if f"- {skill_name}:" in request.system:
            return steps(request, call("skill", name=skill_name), read_all, careful, "Done.")
        return steps(request, read_all, careless, "Done.")

    def judge(request):
        """Prefers the order that lists its changes, and the memo that found an overspend."""
        if fault:
            return {"comparison": "", "better": "B" if "+# Schedule" in request.prompt else "A"}
        verdict = prefers("| Amount over budget | 0 |")(request)
        return verdict | {"better": {"A": "B", "B": "A", "tie": "tie"}[verdict["better"]]}

    script = cast(agent, writes(proposed), judge=judge)
    result, server = play(script, task=f"{family}@3", input=(), mount=[folder], context_window=200_000)

    reference = result.rollouts[0]
    assert (result.status, result.winner, result.adopted) == ("improved", "probe-domain", (skill_name,))
    assert not fault or fault in {signal.kind for signal in reference.signals}
    assert score(f"{family}@3", reference.files).score < 70
    assert score(f"{family}@3", result.out).score == 100
    assert not any(family.partition("/")[2] in r.text or "checks.yaml" in r.text for r in server.requests)
