"""Email messages: the headers that people read, the body, and what is attached."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import webencodings

from .layout import Emphasis, View, marked_up
from .text import decode

_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")
_LINE_TAGS = {"p", "div", "br", "li", "tr", "table", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN_TAGS = {"style", "script", "title"}
_TAGS: dict[str, Emphasis] = {
    **dict.fromkeys(("s", "strike", "del"), "struck"),
    **{"mark": "highlighted", "sup": "superscript", "sub": "subscript"},
}
_ENCODED_WORD = re.compile(rb"=\?([\w-]+)(?=\?[bqBQ]\?)")


def lines(path: Path, view: View) -> Iterator[str]:
    content = path.read_bytes()
    if content.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf")):
        content = decode(content).encode()
    # Python's parser misses a soft line break that ends in spaces, or in an old Mac's line ending.
    content = re.sub(rb"=[ \t]*(?:\r\n?|\n)", b"=\n", content)
    content = _ENCODED_WORD.sub(lambda word: b"=?" + _codec(word[1].decode()).encode(), content.lstrip())
    return _message(message_from_bytes(content, policy=policy.default), view.formatting)


def html_lines(source: str, formatting: bool) -> list[str]:
    parser = _Html()
    parser.feed(source)
    parser.close()
    text = marked_up((text, emphases if formatting else ()) for text, emphases in parser.runs)
    return [line.strip() for line in text.splitlines() if line.strip(" |")]


def _message(message: EmailMessage, formatting: bool) -> Iterator[str]:
    for name in _HEADERS:
        values = (value for key, value in message.raw_items() if key.lower() == name.lower())
        typed = (decode(value.encode(errors="surrogateescape")) for value in values)
        yield from (f"{name}: {policy.default.header_fetch_parse(name, value)}" for value in typed)
    plain: Any = message.get_body(("plain",))
    html: Any = message.get_body(("html",))
    rich = None if html is None else html_lines(_text(html), formatting)
    # The plain twin of a message shows struck words as live ones.
    if rich and (plain is None or any("~~" in line for line in rich)):
        yield from ["", *rich]
    elif plain is not None:
        yield from ["", *_text(plain).rstrip().splitlines()]
    yield from _attachments(message, formatting)


def _attachments(part: Any, formatting: bool) -> Iterator[str]:
    if part.get_content_type() == "message/rfc822":
        yield "[Attached message]"
        yield from _message(part.get_content(), formatting)
    elif part.is_multipart():
        for child in part.iter_parts():
            yield from _attachments(child, formatting)
    elif part.get_filename() or part.is_attachment():
        yield f"[Attachment] {part.get_filename() or part.get_content_type()}"
        if part.get_content_maintype() == "text":
            yield from _text(part).rstrip().splitlines()


def _text(part: Any) -> str:
    """A part that names no charset, or a wrong one, is read like any text file."""
    content: bytes = part.get_payload(decode=True)
    label = part.get_content_charset("us-ascii")
    with suppress(LookupError, UnicodeError):
        return content.decode(label if label == "us-ascii" else _codec(label))
    return decode(content)


def _codec(label: str) -> str:
    """Mail programs use the names that browsers do, where gb2312 means its larger successor."""
    known = webencodings.lookup(label)
    return label if not known or known.name == "replacement" else str(known.codec_info.name)


class _Html(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.runs: list[tuple[str, list[Emphasis]]] = []
        self._open: list[tuple[str, Emphasis | None]] = []
        self._unseen = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen = tag in _UNSEEN_TAGS
        self._open.append(
            (tag, "struck" if "line-through" in (dict(attrs).get("style") or "") else _TAGS.get(tag))
        )
        self.runs.append(("\n" if tag in _LINE_TAGS else " | " if tag in ("td", "th") else "", []))

    def handle_endtag(self, tag: str) -> None:
        self._unseen = False
        if places := [place for place, (name, _) in enumerate(self._open) if name == tag]:
            del self._open[places[-1] :]
        self.runs.append(("\n" if tag in _LINE_TAGS else "", []))

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.runs.append((re.sub(r"\s+", " ", data), [how for _, how in self._open if how]))
