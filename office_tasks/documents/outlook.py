"""Outlook's messages, set out as other mail is."""

from collections.abc import Iterator
from pathlib import Path

from oxmsg import Message

from .layout import View
from .mail import html_lines


def lines(path: Path, view: View) -> Iterator[str]:
    message = Message.load(path.read_bytes())
    recipients = ", ".join(f"{each.name} <{each.email_address}>" for each in message.recipients)
    headers = {
        "From": message.sender,
        "Recipients": recipients,
        "Date": message.sent_date,
        "Subject": message.subject,
    }
    yield from (f"{name}: {value}" for name, value in headers.items() if value)
    yield ""
    if message.body:
        yield from message.body.rstrip("\0").rstrip().splitlines()
    elif message.html_body:
        yield from html_lines(message.html_body, view.formatting)
    else:
        yield "[No plain or HTML body; if it has another, save the message as .eml]"
    yield from (f"[Attachment] {each.file_name or 'a message'}" for each in message.attachments)
