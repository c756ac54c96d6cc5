import io

from rich.console import Console

from optimizer.cli.progress import Board
from optimizer.runs.events import RESULT, Event


def drawn(board):
    console = Console(file=io.StringIO(), width=100)
    console.print(board)
    return " ".join(console.file.getvalue().split())


def test_several_runs_are_shown_at_once_with_one_bill():
    log = io.StringIO()
    board = Board(Console(file=log, width=100), live=True)
    board(Event("memo", "probe-domain", "started", "", 0, 0, run="b"))
    board(Event("memo", "reference", "working", "step 2", 1000, 0.25, run="a"))
    board(Event("memo", "probe-domain", "working", "[red]step\x1b[2J 5", 500, 0.5, run="b"))
    assert "memo first attempt step 2" in drawn(
        board
    ) and "memo trial of edits to know-how [red]step 5" in drawn(board)
    assert "$0.75, 1,500 tokens" in drawn(board)
    assert log.getvalue() == "memo\n"

    board(Event("memo", RESULT, "done", "completed", 2000, None, run="a"))
    assert "first attempt" not in drawn(board) and "know-how" in drawn(board)
    assert "2,500 tokens, cost unknown" in drawn(board)
    assert "completed" in log.getvalue()
