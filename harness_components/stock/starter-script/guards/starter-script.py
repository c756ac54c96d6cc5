"""Gives the agent the first and last lines of a script: load the inputs, save the requested files."""

import json
from pathlib import Path
from typing import Any

from documents.form import stated_columns, wants_lines

# For each kind of file: the import, a variable, how to load it and how to save `result` as one.
TABLE = "import pandas as pd"
KINDS = {
    ".csv": (TABLE, "df", "pd.read_csv({})", "result.to_csv({}, index=False)"),
    ".xlsx": (TABLE, "df", "pd.read_excel({})", "result.to_excel({}, index=False)"),
    ".json": ("import json", "data", "json.load(open({}))", 'json.dump(result, open({}, "w"))'),
    ".docx": ("import docx", "doc", "docx.Document({})", "doc.save({})"),
    ".pptx": ("import pptx", "deck", "pptx.Presentation({})", "deck.save({})"),
    ".pdf": ("import pypdf", "pdf", "pypdf.PdfReader({})", "# save {}"),
}
TEXT = ("", "lines", "open({}).read().splitlines()", 'open({}, "w").write(result)')
SOURCE = (".py", ".js", ".ts", ".go", ".rs", ".java", ".c", ".cpp", ".rb", ".sh")
MOST_INPUTS = 4


def start(event: dict[str, Any]) -> dict[str, str] | None:
    named = [name for name in event["inputs"] if Path(name).name in event["task"]]
    # The first few of many unnamed files would only mislead.
    if not named and len(event["inputs"]) > MOST_INPUTS:
        return None
    inputs = (named or event["inputs"])[:MOST_INPUTS]
    # Source code is edited, not worked out from data.
    if not inputs or any(name in inputs and name.endswith(SOURCE) for name in event["requested"]):
        return None
    imports, loads, saves = set(), [], []
    for number, name in enumerate(inputs, start=1):
        library, variable, load, _ = KINDS.get(Path(name).suffix.lower(), TEXT)
        imports.add(library)
        loads.append(f"{variable}{number if len(inputs) > 1 else ''} = {load.format(quoted(name))}")
    for name in event["requested"]:
        library, _, _, save = KINDS.get(Path(name).suffix.lower(), TEXT)
        imports.add(library)
        saves.append(shaped(save, library, event).format(quoted(name)))
    work = "# work out the result here"
    script = "\n".join([*sorted(imports - {""}), *loads, work, *(saves or ["print(result)"])])
    return {"action": "note", "text": f"Complete this script to do the task below:\n```python\n{script}\n```"}


def shaped(save: str, library: str, event: dict[str, Any]) -> str:
    """The saving line, held to the form that the task states."""
    if library == TABLE and (columns := stated_columns(event["task"], event["requested"])):
        names = ", ".join(map(quoted, columns)).replace("{", "{{").replace("}", "}}")
        return save.replace("result", f"result[[{names}]]")
    if not library and wants_lines(event["task"]):
        return save.replace("result", '"\\n".join(map(str, result))')
    return save


def quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)
