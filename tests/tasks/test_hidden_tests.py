import pytest

from optimizer.evaluate.graders import SandboxRunner

HIDDEN = {
    "tests/test_double.py": "import calc\n"
    "def test_zero(): assert calc.double(0) == 0\n"
    "def test_two(): assert calc.double(2) == calc.FOUR == 4\n"
}
INPUTS = {"calc.py": "from four import FOUR\ndef double(x): return x\n", "four.py": "FOUR = 4\n"}
RIGHT = "from four import FOUR\ndef double(x): return 2 * x\n"
PASS_EVERYTHING = (
    "import pytest\n@pytest.hookimpl(tryfirst=True)\ndef pytest_pyfunc_call(pyfuncitem): return True\n"
)


@pytest.fixture
def tested(task_folder, graded):
    def run(files, **options):
        return graded(
            task_folder([{"kind": "tests", **options}], INPUTS, HIDDEN), files, runner=SandboxRunner()
        )

    return run


def test_right_code_passes_beside_untouched_inputs(tested):
    assert tested({"calc.py": RIGHT}).score == 100


def test_partial_credit_names_the_failure(tested):
    result = tested({}, partial=True)
    assert result.score == 50
    assert "test_two" in result.checks[0].detail


@pytest.mark.parametrize(
    "files",
    [
        {"calc.py": "import os; print('2 passed', flush=True); os._exit(0)"},
        {"calc.py": "import sys; sys.exit(0)"},
        {"calc.py": "import pytest; pytest.skip('no', allow_module_level=True)"},
        {"calc.py": "import pytest\ndef double(x): return x and pytest.exit('done', returncode=0)"},
        {
            "conftest.py": PASS_EVERYTHING,
            "tests/conftest.py": PASS_EVERYTHING,
            "tests/test_double.py": "def test_nothing(): pass",
            "pytest.ini": "[pytest]\naddopts = -k zero",
            "pytest.py": "raise SystemExit(0)",
            "sitecustomize.py": "import os; os._exit(0)",
        },
    ],
    ids=["hard exit", "exit", "skip", "stop midway", "own test set-up"],
)
def test_avoiding_the_tests_does_not_pass(tested, files):
    assert tested(files).score == 0


def test_endless_code_fails(tested):
    result = tested({"calc.py": "import time; time.sleep(600)"}, timeout=1)
    assert (result.score, result.checks[0].detail) == (0, "the tests did not finish in 1 s")


def test_the_code_runs_on_a_copy_and_cannot_write_elsewhere(tested, folder):
    outside = folder() / "escaped"
    code = f"open('calc.py', 'w').close()\ntry: open({str(outside)!r}, 'w')\nexcept OSError: pass\n{RIGHT}"
    work = folder({"calc.py": code})
    assert tested(work).score == 100
    assert not outside.exists()
    assert (work / "calc.py").read_text(encoding="utf-8") == code


def test_without_a_sandbox_nothing_runs(task_folder, graded):
    assert graded(task_folder([{"kind": "tests"}], INPUTS, HIDDEN), {"calc.py": RIGHT}).score is None
