"""Answers kept on disk, so that every rollout of a run sees one world and the world sees one request."""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from optimizer.support.json_files import read_json, write_json
from optimizer.web.protocol import Web


class Answer(BaseModel, frozen=True):
    version: Literal[1] = 1
    request: str
    text: str


class Cached:
    """A failure is not kept, since the next attempt may succeed."""

    def __init__(self, web: Web, folder: Path) -> None:
        self._web = web
        self._folder = folder
        self._asking: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def search(self, query: str) -> str:
        return await self._once("search", " ".join(query.split()), self._web.search)

    async def fetch(self, url: str) -> str:
        return await self._once("fetch", url.strip().partition("#")[0], self._web.fetch)

    async def _once(self, tool: str, request: str, ask: Callable[[str], Awaitable[str]]) -> str:
        file = self._folder / f"{tool}-{hashlib.sha256(request.encode()).hexdigest()[:32]}.json"
        async with self._asking[file]:
            if not file.exists():
                write_json(file, Answer(request=request, text=await ask(request)))
            return read_json(file, Answer).text
