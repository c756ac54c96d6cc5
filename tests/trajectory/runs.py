"""Short ways to spell a run."""

import io
import zipfile

import docx
import openpyxl
from PIL import Image

from optimizer.trajectory.expectations import Expectations
from optimizer.trajectory.signals import FileEvidence, read_signals
from optimizer.trajectory.types import Step, ToolCall, Trajectory


def bash(command, output="", **fields):
    return ToolCall(tool="bash", arguments={"command": command}, output=output, **fields)


def python(code, output="", **fields):
    return ToolCall(tool="python", arguments={"code": code}, output=output, **fields)


def tool(name, output="", failed=False, **arguments):
    return ToolCall(tool=name, arguments=arguments, output=output, failed=failed)


def steps(*moves):
    """Each move is a reply's text, a call, or a step's fields."""
    fields = (
        {"text": move}
        if isinstance(move, str)
        else {"calls": (move,)}
        if isinstance(move, ToolCall)
        else move
        for move in moves
    )
    return tuple(Step(number=number, **step) for number, step in enumerate(fields, 1))


def run(*moves, task="Help me.", **fields):
    return Trajectory(task=task, steps=steps(*moves), **fields)


def save(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def signals_with_files(folder, trajectory, inputs, made, **expected):
    answer = "answer.md" if "answer.md" in made else None
    evidence = FileEvidence(
        save(folder / "in", inputs), save(folder / "out", inputs | made), tuple(made), (), answer
    )
    return read_signals(trajectory, evidence, Expectations(**expected))


def of_kind(kind, signals):
    return [(signal.step, signal.detail) for signal in signals if signal.kind == kind]


def word(*paragraphs, inserted=None):
    """`inserted` is added to the first paragraph as a tracked change."""
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    if inserted:
        text = f"<w:r><w:t>{inserted}</w:t></w:r>"
        mark = f'<w:ins {docx.oxml.ns.nsdecls("w")} w:id="1" w:author="A">{text}</w:ins>'
        document.paragraphs[0]._p.append(docx.oxml.parse_xml(mark))
    return _bytes(document)


def excel(*rows, bold=False):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if bold:
        book.active["A1"].font = openpyxl.styles.Font(bold=True)
    return _bytes(book)


def picture(kind="PNG"):
    Image.new("RGB", (30, 20), "blue").save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def archive():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        file.writestr("a.txt", "A")
    return buffer.getvalue()


def _bytes(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()
