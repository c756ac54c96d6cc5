"""A study on Dask worker processes."""

import json
import os
import re
import signal
import threading
from pathlib import Path

import pytest
from scenes import is_editor
from scripted import ScriptedServer

from optimizer import study
from optimizer.studies.results import read_results

pytestmark = pytest.mark.slow


def table(result):
    files = ("results.csv", "unseen.csv")
    return [row.model_dump(exclude={"folder"}) for name in files for row in read_results(result.out / name)]


def test_two_workers_of_which_one_is_killed_give_the_table_of_a_local_run(tasks, script, tmp_path):
    distributed = pytest.importorskip("distributed")
    victims, begun, killing = [], set(), threading.Lock()

    def with_a_death(request):
        # Two tasks have begun, so each worker is in the middle of one, and has had calls answered.
        with killing:
            begun.update(re.findall(r"note-\d", request.prompt))
            if victims and len(begun) > 1 and is_editor(request):
                os.kill(victims.pop(), signal.SIGKILL)
        return script(request)

    loopback = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        distributed.Client(cluster) as client,
        ScriptedServer(with_a_death) as server,
    ):
        options = {
            "tasks": tasks(3),
            "add": [{"name": "stream", "orders": 1}],
            "max_steps": 3,
            **server.options,
        }
        victims.append(next(iter(client.run(os.getpid).values())))
        remote = study("self-edit", cluster=cluster.scheduler_address, out=tmp_path / "remote", **options)
        assert not victims and server.tokens > remote.spent_tokens, "the killed worker's group is made again"
        local = study("self-edit", out=tmp_path / "local", **options)
    assert remote.exit_code == local.exit_code == 0, remote.summary + local.summary
    assert table(remote) == table(local) and remote.tokens.total == local.tokens.total
    # What was really spent depends on which rollouts could be shared, and so on where and when they ran.
    spent = f"used {remote.spent_tokens:,} tokens", f"used {local.spent_tokens:,} tokens"
    assert tuple(paragraph.replace(*spent) for paragraph in remote.answer) == local.answer
    assert remote.opening.lines == local.opening.lines
    run = remote.out / read_results(remote.out / "results.csv")[0].folder
    [rollout] = json.loads((run / "result.json").read_text(encoding="utf-8"))["rollouts"]
    assert Path(rollout["files"]).is_relative_to(run) and Path(rollout["files"], "sales.csv").exists()
