"""The formatting of a run that changes what its text means, and the symbols of special fonts."""

from collections.abc import Iterator

from ..layout import Emphasis
from .elements import W, Xml, children, find, setting

_OFF = (None, "0", "false", "off", "none", "auto", "FFFFFF", "ffffff")
_WINGDINGS = {0x6F: "☐", 0xA8: "☐", 0x78: "☒", 0xFD: "☒", 0xFE: "☑", 0xFB: "✗", 0xFC: "✓"}


class Styles:
    def __init__(self, styles: Xml | None) -> None:
        self._styles = {style.get(W + "styleId"): style for style in children(styles, "style")}

    def lineage(self, name: str | None) -> Iterator[Xml]:
        """The style, and then those that it is based on."""
        seen = set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = setting(self._styles[name], "basedOn")

    def emphases(self, run: Xml, paragraph_style: str | None) -> tuple[Emphasis, ...]:
        own = find(run, "rPr")
        if own is None and paragraph_style is None:
            return ()
        styles = (*self.lineage(setting(own, "rStyle")), *self.lineage(paragraph_style))
        values = {
            child.tag: child.get(W + ("fill" if child.tag == W + "shd" else "val"), "")
            for properties in reversed([own, *(find(style, "rPr") for style in styles)])
            for child in (() if properties is None else properties)
        }
        on = {tag for tag, value in values.items() if value not in _OFF}
        shown: dict[Emphasis, bool] = {
            "struck": W + "strike" in on or W + "dstrike" in on,
            # Pasted text and some styles bring shading, so only the run's own counts.
            "highlighted": W + "highlight" in on
            or bool(values.get(W + "shd") and W + "shd" in on and find(own, "shd") is not None),
            "hidden": W + "vanish" in on,
            "superscript": values.get(W + "vertAlign") == "superscript",
            "subscript": values.get(W + "vertAlign") == "subscript",
        }
        return tuple(emphasis for emphasis in shown if shown[emphasis])


def symbol(font: str, code: int) -> str:
    """These fonts put their signs in the places of letters, so that ≤ is stored as £."""
    place = code - 0xF000 if 0xF000 <= code <= 0xF0FF else code
    if font.lower() == "wingdings" and place in _WINGDINGS:
        return _WINGDINGS[place]
    if font.lower() == "symbol" and place < 0x100:
        from reportlab.pdfbase.rl_codecs import RL_Codecs

        RL_Codecs.register()
        return bytes([place]).decode("symbol", errors="replace")
    return chr(code)
