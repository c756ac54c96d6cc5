"""Search and fetch over a task's own folder of documents. A page's address is its path there."""

import asyncio
import re
import sqlite3
import weakref
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from optimizer.support.text import listed, one_line
from optimizer.web import page_text
from optimizer.web.hits import MAX_HITS, Hit, listing
from optimizer.web.protocol import WebError

_MAX_WORDS = 64
_SCHEMA = "CREATE VIRTUAL TABLE pages USING fts5(url, title, body, tokenize='porter unicode61')"
_SEARCH = """SELECT url, title, snippet(pages, 2, '', '', '…', 32) FROM pages
WHERE pages MATCH ? ORDER BY bm25(pages, 2, 3, 1), url LIMIT ?"""


class Corpus:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._unreadable: list[str] = []
        self._searching = asyncio.Lock()

    async def search(self, query: str) -> str:
        # Only quoted words reach FTS5, so nothing in a query is syntax.
        words = list(dict.fromkeys(re.findall(r"[^\W_]+", query.lower())))[:_MAX_WORDS]
        if not words:
            raise WebError("The query has no words.")
        async with self._searching:
            hits = await asyncio.to_thread(self._ranked, " OR ".join(f'"{word}"' for word in words))
        unread = f"\nNot searched, because unreadable: {listed(self._unreadable)}" if self._unreadable else ""
        return listing(hits) + unread

    async def fetch(self, url: str) -> str:
        name = self._named(url)
        return await asyncio.to_thread(page_text.of_file, self._files[name], name)

    def _named(self, url: str) -> str:
        """Models drop the extension or make up a host; what can mean only one page gets that page."""
        if url in self._files:
            return url
        wanted = PurePosixPath("/", unquote(url.strip().partition("#")[0]).lower())
        found = [
            name
            for name in self._files
            if str(wanted).endswith((f"/{name.lower()}", f"/{PurePosixPath(name.lower()).with_suffix('')}"))
        ]
        if len(found) == 1:
            return found[0]
        if found:
            raise WebError(f"{one_line(url)} could be any of {listed(found)}.")
        raise WebError(f"There is no page at {one_line(url)}. Fetch a url that search gave.")

    def _ranked(self, match: str) -> list[Hit]:
        return [Hit(*row) for row in self._index.execute(_SEARCH, (match, MAX_HITS))]

    @cached_property
    def _files(self) -> dict[str, Path]:
        root = self._folder.resolve()
        inside = (path for path in root.rglob("*") if path.is_file() and path.resolve().is_relative_to(root))
        named = {path.relative_to(root).as_posix(): path for path in sorted(inside)}
        return {name: path for name, path in named.items() if "/." not in f"/{name}"}

    @cached_property
    def _index(self) -> sqlite3.Connection:
        index = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, index.close)
        index.execute(_SCHEMA)
        for name, path in self._files.items():
            try:
                title, _, body = page_text.of_file(path, name).strip().partition("\n")
            except WebError:
                self._unreadable.append(name)
            else:
                index.execute("INSERT INTO pages VALUES (?, ?, ?)", (name, title.lstrip("# "), body or title))
        return index
