"""Gives the agent the first and last lines of a script: load the inputs, save the requested files."""

import json
from pathlib import Path
from typing import Any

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
TEXTS = ("", ".txt", ".md", ".log", ".tsv", ".jsonl", ".html", ".xml", ".yaml", ".yml", ".ini", ".eml")
OTHER = ("", "file", 'open({}, "rb")', "# save {}")
MOST_INPUTS = 4


def start(event: dict[str, Any]) -> dict[str, str] | None:
    named = [name for name in event["inputs"] if Path(name).name in event["task"]]
    # The first few of many unnamed files would only mislead.
    if not named and len(event["inputs"]) > MOST_INPUTS:
        return None
    inputs = (named or event["inputs"])[:MOST_INPUTS]
    requested, form = event["requested"], event["form"]
    # Source code is edited, not worked out from data, and pandas would strip a workbook of its formatting.
    sources = [name for name in inputs if name.endswith(SOURCE)]
    edited = [name for name in requested if name in inputs] if requested else sources
    if any(name.lower().endswith((*SOURCE, ".xlsx")) for name in edited):
        return None
    if not inputs or (not requested and form["wants_files"] is None):
        return None
    imports, loads, saves = set(), [], []
    for number, name in enumerate(inputs, start=1):
        library, variable, load, _ = kind(name)
        imports.add(library)
        loads.append(f"{variable}{number if len(inputs) > 1 else ''} = {load.format(quoted(name))}")
    for name in requested:
        library, _, _, save = kind(name)
        imports.add(library)
        saves.append(shaped(save, library, form).format(quoted(name)))
    work = "# work out the result here"
    ending = "# save the result" if form["wants_files"] else "print(result)"
    script = "\n".join([*sorted(imports - {""}), *loads, work, *(saves or [ending])])
    return {"action": "note", "text": f"Complete this script to do the task:\n```python\n{script}\n```"}


def kind(name: str) -> tuple[str, str, str, str]:
    suffix = Path(name).suffix.lower()
    return KINDS.get(suffix, TEXT if suffix in TEXTS + SOURCE else OTHER)


def shaped(save: str, library: str, form: dict[str, Any]) -> str:
    """The saving line, held to the form that the task states."""
    if library == TABLE and form["columns"]:
        names = ", ".join(map(quoted, form["columns"])).replace("{", "{{").replace("}", "}}")
        return save.replace("result", f"result[[{names}]]")
    if not library and form["one_per_line"]:
        return save.replace("result", '"\\n".join(map(str, result))')
    return save


def quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)
