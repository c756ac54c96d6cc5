"""Small look-ups in WordprocessingML."""

from collections.abc import Iterator
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"

Xml = Any
"""An lxml element."""


def find(element: Xml | None, *names: str) -> Xml | None:
    for name in names:
        if element is None:
            break
        element = next(element.iterchildren(W + name), None)
    return element


def setting(element: Xml | None, *names: str) -> str | None:
    """The `w:val` of a descendant, if it is there."""
    found = find(element, *names)
    return None if found is None else found.get(W + "val", "")


def switched_on(element: Xml | None, *names: str) -> bool:
    return setting(element, *names) not in (None, "0", "false", "off")


def children(element: Xml | None, name: str) -> Iterator[Xml]:
    return iter(()) if element is None else iter(element.iterchildren(W + name))


def local_name(element: Xml) -> str:
    # The tag of an XML comment is not a string.
    return str(element.tag).rpartition("}")[2]
