"""Excel 97-2003, binary and OpenDocument workbooks: values only."""

from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from ..errors import Refusal
from ..layout import View
from ..limits import ENCRYPTED
from .layout import RowWriter, heading, value_text

VALUES_ONLY = "[Values only; save the file as .xlsx to show formulas, formatting and drawings]"


def lines(path: Path, view: View) -> Iterator[str]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            for sheet in book.sheets_metadata:
                yield heading(sheet.name, sheet.visible != SheetVisibleEnum.Visible)
                if sheet.typ == SheetTypeEnum.WorkSheet:
                    cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                    writer = RowWriter()
                    for number, row in enumerate(cells.to_python(skip_empty_area=False), 1):
                        if texts := [(n, value_text(cell)) for n, cell in enumerate(row, 1) if cell != ""]:
                            yield writer.line(number, texts)
    except PasswordError as error:
        raise Refusal(ENCRYPTED) from error
    if view.formatting:
        yield VALUES_ONLY
