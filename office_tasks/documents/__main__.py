"""`python -m documents FILE`: how an agent reads an office file inside the sandbox."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path
from typing import get_args

from . import DocumentError, Revisions, preview, read_text
from .pictures import picture


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m documents", description="Print an office file as text.")
    parser.add_argument("file", type=Path)
    parser.add_argument(
        "--revisions", choices=get_args(Revisions), default="marked", help="how to show tracked changes"
    )
    parser.add_argument("--limit", type=int, metavar="N", help="print at most N characters")
    parser.add_argument("--preview", action="store_true", help="print its shape, and the rows that stand out")
    parser.add_argument("--calculate", action="store_true", help="store the results of a workbook's formulas")
    parser.add_argument(
        "--original", type=Path, help="the workbook that it was made from, to test the engine on"
    )
    parser.add_argument("--picture", type=Path, metavar="JPEG", help="save a page as a picture")
    parser.add_argument("--page", type=int, default=1)
    try:
        text = _answer(parser.parse_args())
    except (DocumentError, OSError) as error:
        sys.exit(f"Error: {error}")
    # A reader such as `head` may stop early.
    with suppress(BrokenPipeError), open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as output:
        print(text, file=output)


def _answer(asked: argparse.Namespace) -> str:
    if asked.calculate:
        from .excel.calculation import store_results

        return str(store_results(asked.file, asked.original))
    if asked.picture:
        content, pages = picture(asked.file, asked.page)
        asked.picture.write_bytes(content)
        return f"Page {asked.page} of {pages}"
    if asked.preview:
        return preview(asked.file, asked.limit or 4000)
    return read_text(asked.file, revisions=asked.revisions, limit=asked.limit)


if __name__ == "__main__":
    main()
