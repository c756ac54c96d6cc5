import pytest

from office_tasks import TaskError, load_task
from optimizer.evaluate.graders import SandboxRunner

TASK = {
    "instruction.md": "Add up /app/data/n.txt (~5 lines, see https://x.test/app/y) "
    "into `/app/sum.txt`, in /app.",
    "task.toml": 'version = "1.0"',
    "environment/Dockerfile": "# plain\nFROM python:3.13-slim\nWORKDIR /app\nCOPY n.txt data/\n",
    "environment/n.txt": "1 2",
    "environment/unused.txt": "",
    "solution/solve.sh": "echo 3 > /app/sum.txt",
}
SHELL = {
    "tests/test.sh": "if cmp -s /app/sum.txt /tests/key; then r=1; else r=0; fi\n"
    "echo $r > /logs/verifier/reward.txt",
    "tests/key": "3",
}
PYTEST = {
    "tests/test.sh": "apt-get install -y curl\nuvx pytest /tests/test_outputs.py",
    "tests/test_outputs.py": "def test_sum(): assert open('/app/sum.txt').read() == '3'",
}


def test_container_paths_become_workspace_paths(folder, tmp_path):
    task = load_task(str(folder(TASK)), tmp_path).task
    assert task.instruction == "Add up data/n.txt (~5 lines, see https://x.test/app/y) into `sum.txt`, in ./."
    assert [path for path in task.inputs.rglob("*") if path.is_file()] == [task.inputs / "data/n.txt"]


@pytest.mark.parametrize("verifier", [SHELL, PYTEST], ids=["shell", "pytest"])
def test_the_verifier_runs_in_the_sandbox(folder, graded, verifier):
    task = folder(TASK | verifier)
    assert [graded(task, {"sum.txt": text}, runner=SandboxRunner()).score for text in "34"] == [100, 0]


def test_a_verifier_that_writes_no_reward_is_unscored(folder, graded):
    assert graded(folder(TASK | {"tests/test.sh": "no-such-tool"}), {}, runner=SandboxRunner()).score is None


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"environment/Dockerfile": "FROM ubuntu\nRUN apt-get install \\\n nginx"}, "RUN apt-get"),
        ({"environment/Dockerfile": "FROM postgres:16"}, "FROM postgres"),
        ({"environment/Dockerfile": "FROM ubuntu\nCOPY n.txt /app/../etc/n"}, "copies n.txt"),
        ({"environment/Dockerfile": "FROM ubuntu\nCOPY it's.txt /app/"}, "COPY it's.txt"),
        ({"environment/docker-compose.yaml": ""}, "docker-compose.yaml"),
        ({"task.toml": "[environment]\ndocker_image = 'big'"}, "image big"),
        ({"instruction.md": "Mend /etc/nginx/nginx.conf."}, "/etc/nginx/nginx.conf"),
        ({"tests/test.sh": "npm test"}, "installs"),
    ],
)
def test_a_task_that_needs_a_container_says_why(folder, tmp_path, change, why):
    with pytest.raises(TaskError, match=f"needs a container.*{why}"):
        load_task(str(folder(TASK | change)), tmp_path)


def test_a_copy_through_a_link_does_not_bring_the_tests_along(folder, tmp_path):
    task = folder(TASK | SHELL | {"environment/Dockerfile": "FROM ubuntu\nCOPY n.txt up/key /app/"})
    (task / "environment/up").symlink_to("../tests")
    assert [path.name for path in load_task(str(task), tmp_path).task.inputs.iterdir()] == ["n.txt"]


@pytest.mark.parametrize(
    "script", ["echo .75 > reward.txt", """echo 0 > reward.txt; echo '{"reward": 0.75}' > reward.json"""]
)
def test_a_reward_is_read_as_harbor_reads_it(folder, graded, script):
    task = folder(TASK | {"tests/test.sh": f"cd /logs/verifier; {script}"})
    assert graded(task, {}, runner=SandboxRunner()).score == 75


@pytest.mark.parametrize("moves", ["WORKDIR /home\nWORKDIR job", "WORKDIR home/job"])
def test_a_relative_workdir_goes_on_from_the_one_before(folder, tmp_path, moves):
    change = {
        "environment/Dockerfile": f"FROM ubuntu\n{moves}\nCOPY n.txt .",
        "instruction.md": "Sum /home/job/n.txt",
    }
    task = load_task(str(folder(TASK | change)), tmp_path).task
    assert (task.instruction, [path.name for path in task.inputs.iterdir()]) == ("Sum n.txt", ["n.txt"])
