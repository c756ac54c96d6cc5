"""The zip archive that a Word, Excel or PowerPoint file is, read as leniently as Office reads it."""

import io
import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import IO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser, fromstring, tostring
from zipfile import ZIP_DEFLATED, ZipFile

_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_TRANSITIONAL = rb"http://schemas.openxmlformats.org/\1/2006/"


class Package(ZipFile):
    @cached_property
    def _names(self) -> dict[str, str]:
        return {name.replace("\\", "/").lower(): name for name in self.namelist()}

    @cached_property
    def main(self) -> str:
        for part in self.related("", "officeDocument").values():
            return part
        raise ValueError("it is a zip archive with no Office document in it")

    def find(self, name: str) -> str | None:
        """The part's name as the archive spells it."""
        return self._names.get(name.lower()) or self._names.get(unquote(name).lower())

    def xml(self, part: str) -> Element:
        return fromstring(self.read(part).lstrip())

    def links_of(self, part: str) -> str | None:
        folder, name = posixpath.split(part.replace("\\", "/"))
        return self.find(posixpath.join(folder, "_rels", f"{name}.rels"))

    def target(self, part: str, link: Element) -> str | None:
        """None if the link leads outside, or to nothing."""
        folder = posixpath.dirname(part.replace("\\", "/"))
        name = posixpath.normpath(posixpath.join("/", folder, link.get("Target", "").replace("\\", "/")))
        return None if link.get("TargetMode") == "External" else self.find(name.lstrip("/"))

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part points to, by relationship id."""
        index = self.links_of(part)
        links = [
            link for link in (self.xml(index) if index else ()) if link.get("Type", "").endswith(f"/{kind}")
        ]
        return {link.attrib["Id"]: target for link in links if (target := self.target(part, link))}

    def related_xml(self, part: str, kind: str) -> list[Element]:
        return [self.xml(each) for each in self.related(part, kind).values()]

    def stream(self, part: str, parent: str, rest: Element | None = None) -> Iterator[Element]:
        """Each child of `parent`, dropped once used. What else the part holds is then added to `rest`.

        Unlike iterparse, this raises no event for every cell.
        """
        builder = TreeBuilder()
        top = builder.start("top", {})
        parser = XMLParser(target=builder)
        holder = None
        with self.open(part) as file:
            while chunk := file.read(16_384):
                parser.feed(chunk)
                if holder is None:
                    holder = top.find(f".//{{*}}{parent}")
                if holder is not None:
                    # The last child may be unfinished.
                    yield from holder[:-1]
                    del holder[:-1]
        parser.close()
        if holder is not None:
            yield from holder
            holder.clear()
        if rest is not None:
            rest.extend(top[0])

    def copy_to(self, file: IO[bytes], changed: Mapping[str, bytes | None]) -> None:
        """Every other part is copied byte for byte. None leaves a part out."""
        with ZipFile(file, "w", ZIP_DEFLATED) as target:
            for part in self.infolist():
                content = changed[part.filename] if part.filename in changed else self.read(part)
                if content is not None:
                    target.writestr(copy(part), content)

    def save(self, path: Path, changed: Mapping[str, bytes | None]) -> None:
        """The file is replaced whole, or not at all."""
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            with (draft := Path(folder, path.name)).open("wb") as file:
                self.copy_to(file, changed)
            shutil.copymode(path, draft)
            draft.replace(path)


def link_id(element: Element, name: str = "id") -> str:
    """The relationship that an element names, in the ordinary namespace or the strict one."""
    return next((value for key, value in element.items() if key.endswith(f"relationships}}{name}")), "")


def mended(path: Path) -> IO[bytes]:
    """As python-docx and python-pptx can open it: not Strict Open XML, and with no link to a missing part."""
    with Package(path) as package:
        changed: dict[str, bytes] = {}
        for part in ("", *package.namelist()):
            if index := package.links_of(part):
                links = package.xml(index)
                inner = [link for link in links if link.get("TargetMode") != "External"]
                targets = {link: package.target(part, link) for link in inner}
                for link, target in targets.items():
                    link.attrib |= (
                        {"Target": f"/{target}"} if target else {"Target": "", "TargetMode": "External"}
                    )
                changed[index] = tostring(links)
        if _STRICT.search(changed.get(package.links_of("") or "", b"")):
            for name in (name for name in package.namelist() if name.endswith((".xml", ".rels"))):
                changed[name] = _STRICT.sub(_TRANSITIONAL, changed.get(name) or package.read(name))
        package.copy_to(file := io.BytesIO(), changed)
    return file
