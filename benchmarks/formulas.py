"""How many stored results the formula engines give back: `python benchmarks/formulas.py BOOK.xlsx...`.

The workbooks must have been saved by a spreadsheet program. `--alone` leaves LibreOffice out.
"""

import argparse
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

from office_tasks.documents import DocumentError, libreoffice
from office_tasks.documents.excel.calculation import calculate
from office_tasks.documents.excel.results import agree, formula_cells


def outcomes(path: Path) -> Counter[str]:
    stored = {place: cell for place, cell in formula_cells(path).items() if cell.kind}
    done = calculate(path)
    found: Counter[str] = Counter()
    for place, cell in stored.items():
        fresh = done.results.get(place)
        wrong = "an error instead" if fresh and fresh.kind == "e" else "another value"
        found["not calculated" if not fresh else "equal" if agree(fresh, cell) else wrong] += 1
    if found.keys() - {"equal"}:
        print(f"{path.name}: {dict(found)} {'; '.join(done.causes)}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("books", nargs="+", type=Path)
    parser.add_argument("--alone", action="store_true")
    given = parser.parse_args()
    total: Counter[str] = Counter()
    with mock.patch.object(libreoffice, "find_program", lambda: None) if given.alone else nullcontext():
        for path in given.books:
            try:
                total += outcomes(path)
            except DocumentError as error:
                print(error)
    print(f"{total.total():,} cells: {dict(total)}")


if __name__ == "__main__":
    main()
