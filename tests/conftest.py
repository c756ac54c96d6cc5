import itertools
import shutil
import signal
from pathlib import Path

import pytest

from harness_components.harness import Harness


def pytest_addoption(parser):
    parser.addoption(
        "--slow", action="store_true", help="also run model, agent, browser, install and kill tests"
    )


def pytest_configure():
    # Started in the background, pytest ignores Ctrl-C, and so would the processes that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="needs --slow"))


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        if not shutil.which(mark.args[0]):
            pytest.skip(f"needs {mark.args[0]}")


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """Fixtures that outlive one test must not write to the user's data folder either."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESSOPT_HOME", str(tmp_path_factory.mktemp("session-home")))
        yield


@pytest.fixture(autouse=True)
def library_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own library."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HARNESSOPT_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def public():
    """Other people's sample data, which lies beside the checkout and is never committed."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "public"
    if not folder.is_dir():
        pytest.skip("the public samples are absent")
    return folder


@pytest.fixture
def play(tmp_path):
    """Runs `optimize` or `run` on the small sales task against a script. Gives result and server."""
    from scenes import INSTRUCTION, sales
    from scripted import ScriptedServer

    import optimizer

    inputs, numbers = sales(tmp_path / "inputs"), itertools.count()

    def play(script, command="optimize", task=INSTRUCTION, files=None, **options):
        number = next(numbers)
        if files is not None:
            options["harness"] = tmp_path / f"harness-{number}"
            Harness(files=files).write(options["harness"])
        with ScriptedServer(script) as server:
            defaults = {"input": inputs, "out": tmp_path / f"out-{number}", **server.options}
            return getattr(optimizer, command)(task, **defaults | options), server

    return play
