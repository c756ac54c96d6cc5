"""One GET request, within limits, and its answer as text."""

import asyncio
import mimetypes
import socket
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import aiohttp
from yarl import URL

from optimizer.support.text import one_line
from optimizer.web import page_text
from optimizer.web.protocol import WebError

MAX_BYTES = 20_000_000
MAX_SECONDS = 30.0
MAX_REDIRECTS = 10
_OFFICE = "application/vnd.openxmlformats-officedocument"
# Python's own table lacks the office types on some systems.
_SUFFIXES = {
    f"{_OFFICE}.wordprocessingml.document": ".docx",
    f"{_OFFICE}.spreadsheetml.sheet": ".xlsx",
    f"{_OFFICE}.presentationml.presentation": ".pptx",
    "application/xhtml+xml": ".html",
}
_SAYS_NOTHING = ("application/octet-stream", "binary/octet-stream", "application/zip")


@dataclass(frozen=True)
class _Page:
    url: str
    suffix: str
    charset: str | None
    body: bytes


async def fetch_text(url: str, may_reach: Callable[[str], bool]) -> str:
    refused: list[str] = []

    def checked_socket(candidate: aiohttp.AddrInfoType) -> socket.socket:
        """Every connection starts here, after name resolution, so no redirect or DNS answer gets round it."""
        family, kind, protocol, _, address = candidate
        if not may_reach(str(address[0])):
            refused.append(str(address[0]))
            raise PermissionError
        return socket.socket(family, kind, protocol)

    shown = one_line(url, 200)
    try:
        page = await _get(_web_address(url), aiohttp.TCPConnector(socket_factory=checked_socket))
    except TimeoutError:
        raise WebError(f"{shown} did not answer in full within {MAX_SECONDS:g} s.") from None
    except aiohttp.TooManyRedirects:
        raise WebError(f"{shown} redirects {MAX_REDIRECTS} times or more.") from None
    except aiohttp.NonHttpUrlClientError:
        raise WebError(f"{shown} redirects to an address that is not http or https.") from None
    except (aiohttp.ClientError, ValueError) as error:
        if refused:
            raise WebError(f"{shown} leads to {refused[0]}, which is not a public address.") from None
        raise WebError(f"{shown} could not be fetched: {one_line(str(error), 200)}") from error
    return await asyncio.to_thread(_text, page) or "[The page has no text; it may need JavaScript.]"


def _web_address(url: str) -> URL:
    address = URL(url)
    if address.scheme not in ("http", "https") or not address.host:
        raise WebError(f"{one_line(url, 200)} is not an address that starts with http:// or https://.")
    return address


async def _get(url: URL, connector: aiohttp.TCPConnector) -> _Page:
    limit, headers = aiohttp.ClientTimeout(total=MAX_SECONDS), {"User-Agent": "harnessopt"}
    async with (
        aiohttp.ClientSession(connector=connector, timeout=limit, headers=headers) as session,
        session.get(url, max_redirects=MAX_REDIRECTS) as response,
    ):
        if not response.ok:
            raise WebError(f"{url} answered {response.status} {response.reason}.")
        body = bytearray()
        async for chunk in response.content.iter_chunked(2**16):
            body += chunk
            if max(len(body), response.content_length or 0) > MAX_BYTES:
                raise WebError(f"{url} is past the limit of {MAX_BYTES:,} bytes.")
        return _Page(str(response.url), _suffix(response), response.charset, bytes(body))


def _suffix(response: aiohttp.ClientResponse) -> str:
    kind, disposition = response.content_type, response.content_disposition
    if kind in _SAYS_NOTHING:
        return PurePosixPath((disposition and disposition.filename) or response.url.name).suffix[:10].lower()
    return _SUFFIXES.get(kind) or mimetypes.guess_extension(kind) or ""


def _text(page: _Page) -> str:
    if page.suffix in page_text.HTML_SUFFIXES:
        return page_text.of_html(page.body, page.url, page.charset)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, f"page{page.suffix}")
        # Servers name a charset for binary formats too, where it means nothing.
        recode = page.charset and page.suffix not in (".pdf", ".xls", *_SUFFIXES.values())
        try:
            file.write_bytes(page.body.decode(str(page.charset)).encode() if recode else page.body)
        except (LookupError, ValueError):
            raise WebError(f"{page.url} is not text in {page.charset}, as it claims to be.") from None
        return page_text.of_file(file, page.url)
