"""BOOK.xlsx CHANGES.json: sets cells, as in {"Sheet1!B2": 5}, and keeps the rest of the workbook."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from documents.excel import calculation, comparison, editing


def edit(book: Path, wanted: str) -> None:
    values = json.loads(wanted if wanted.lstrip().startswith("{") else Path(wanted).read_bytes())
    if not isinstance(values, dict):
        raise ValueError('the changes must be one object, such as {"Sheet1!B2": 5}')
    with tempfile.TemporaryDirectory() as folder:
        original = shutil.copyfile(book, Path(folder, book.name))
        editing.set_cells(book, values)
        done = calculation.store_results(book, original)
        print(comparison.compare(original, book).text(40) or "Nothing changed.")
    print(done)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(f"Usage: edit_cells.py {__doc__}")
    try:
        edit(Path(sys.argv[1]), sys.argv[2])
    except (OSError, ValueError) as error:
        sys.exit(f"Error: {error}")
