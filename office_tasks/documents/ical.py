"""Calendars: each event or to-do, with its times written out."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from icalendar import Calendar, vDDDLists

from . import text
from .layout import View

_ENTRIES = {"VEVENT": "Event", "VTODO": "To-do", "VJOURNAL": "Journal"}
_FIELDS = {
    "DTSTART": "Start",
    "DTEND": "End",
    "DURATION": "Duration",
    "DUE": "Due",
    "RRULE": "Repeats",
    "RDATE": "Also on",
    "EXDATE": "Except on",
    "RECURRENCE-ID": "Replaces the one on",
    "STATUS": "Status",
    "LOCATION": "Location",
    "ORGANIZER": "Organizer",
    "ATTENDEE": "Attendee",
    "URL": "Link",
    "DESCRIPTION": "Description",
}


def lines(path: Path, view: View) -> Iterator[str]:
    # Trailing spaces break dates and names, but belong to a value that the next line continues.
    source = re.sub(r"(?<![ \t])[ \t]+(?=\n(?![ \t])|\Z)", "", "\n".join(text.lines(path, View())))
    # As bytes, since icalendar may take a string for the name of a file to open.
    calendars = Calendar.from_ical(source.encode(), multiple=True)
    if not calendars:
        raise ValueError("it holds no complete calendar")
    entries: list[Any] = [one for calendar in calendars for one in calendar.walk() if one.name in _ENTRIES]
    if not entries:
        yield "[No events]"
    for entry in entries:
        yield f"## {_ENTRIES[entry.name]}: {entry.get('SUMMARY', '')}"
        unreadable = {name for name, _ in entry.errors}
        for name, label in _FIELDS.items():
            values = entry.get(name, [])
            for value in values if isinstance(values, list) else [values]:
                yield f"{label}: {value if name in unreadable else _value(value)}"
        yield from (f"[Unreadable {name or 'line'}] {cause}" for name, cause in entry.errors)


def _value(value: Any) -> str:
    if isinstance(value, str):
        parameters = getattr(value, "params", {})
        details = ", ".join(str(parameters[key]) for key in ("CN", "PARTSTAT") if key in parameters)
        return value.removeprefix("mailto:") + (f" ({details})" if details else "")
    if isinstance(value, vDDDLists):
        return ", ".join(map(_value, value.dts))
    if not hasattr(value, "dt"):
        return str(value.to_ical().decode())
    if isinstance(value.dt, datetime):
        zone = value.params.get("TZID") or value.dt.tzname() or ""
        return f"{value.dt:%Y-%m-%d %H:%M} {zone}".rstrip()
    return str(value.dt)
