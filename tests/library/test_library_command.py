import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from library.samples import REDLINE, case, trial

from optimizer.cli.commands.library import command
from optimizer.errors import HarnessoptError, UsageError


def run(*arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.output) if "--json" in arguments else result.output


def test_a_users_session(library, tmp_path):
    assert "empty" in run("list")
    library.archive_all([case(trial(), id="first"), case(id="second", description=REDLINE)])
    assert [found["id"] for found in run("list", "--json")] == ["second", "first"]
    assert run("search", "tracked", "changes").startswith("second ")
    assert "tried 1, helped 1, hurt 0" in run("show", "first")
    assert run("show", "first", "--json")["track_records"][0]["helped"] == 1
    assert run("export", tmp_path / "one.json", "first", "--json")["exported"] == 1
    assert run("forget", "first", "--json") == {"forgotten": "first"}
    assert run("search", "invoices", "--json") == []
    assert run("import", tmp_path / "one.json", "--json") == {"imported": 1}
    assert "(imported)" in run("list", "--limit", 1)


@pytest.mark.parametrize("verb", ["show", "forget", "import"])
def test_an_unknown_name_is_a_wrong_call(verb):
    with pytest.raises(UsageError, match="absent"):
        run(verb, "absent")


def test_a_damaged_library_is_not_the_callers_fault(library):
    library.path.write_bytes(b"rubbish" * 100)
    with pytest.raises(HarnessoptError, match="damaged") as raised:
        run("list")
    assert raised.value.exit_code == 1


def test_a_secret_is_not_exported(library, tmp_path):
    library.archive(case(id="one", lesson="Use sk-" + "a1B2" * 8))
    with pytest.raises(UsageError, match="one holds a secret"):
        run("export", tmp_path / "out.json")
    assert not (tmp_path / "out.json").exists()


def test_search_loads_nothing_heavy(library):
    library.archive(case())
    code = "import sys, optimizer.api.library as api; assert api.search_cases('invoice'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert {"sqlite_utils", "pandas", "litellm", "yaml"}.isdisjoint(loaded)
