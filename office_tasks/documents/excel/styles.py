"""How each style of a workbook looks, in words."""

import colorsys
from typing import NamedTuple
from xml.etree.ElementTree import Element

from openpyxl.styles.colors import COLOR_INDEX
from openpyxl.styles.numbers import BUILTIN_FORMATS

# Chinese, Japanese, Korean and Thai dates and times, whose codes depend on the reader's language.
_BUILT_IN = {
    **dict.fromkeys([*range(27, 37), *range(50, 59), *range(71, 82)], "yyyy-mm-dd"),
    **BUILTIN_FORMATS,
}
_THEME = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)), "hlink", "folHlink")
_HUES = {
    15: "red",
    45: "orange",
    70: "yellow",
    170: "green",
    255: "blue",
    300: "purple",
    340: "pink",
    361: "red",
}
_FONT_STYLES = {"b": "bold", "i": "italic", "u": "underlined", "strike": "struck out"}


class Look(NamedTuple):
    number_format: str = "General"
    fill: str = ""
    """Such as `yellow FFFF00`, like the text's colour."""
    text_colour: str = ""
    font_style: str = ""
    font: str = ""
    borders: str = ""
    alignment: str = ""

    @property
    def remark(self) -> str:
        """What people mark a cell with."""
        fill, colour = (each.rpartition(" ")[0] for each in (self.fill, self.text_colour))
        marks = [
            fill not in ("", "white") and f"{fill} fill",
            colour not in ("", "black") and not (colour == "white" and fill) and f"{colour} text",
            "struck out" in self.font_style and "struck out",
        ]
        return ", ".join(mark for mark in marks if mark)


class Styles:
    def __init__(self, styles: Element, theme: Element) -> None:
        self._styles = styles
        scheme = (theme.find(f".//{{*}}clrScheme/{{*}}{name}/*") for name in _THEME)
        self._theme = ["" if each is None else each.get("lastClr") or each.get("val", "") for each in scheme]
        own = [each.get("rgb", "") for each in styles.iterfind("{*}colors/{*}indexedColors/*")]
        self._indexed = own or list(COLOR_INDEX[:64])
        self._formats = _BUILT_IN | {
            int(custom.attrib["numFmtId"]): custom.get("formatCode", "")
            for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        self._lists = {name: styles.findall(f"{{*}}{name}s/*") for name in ("font", "fill", "border")}
        self.looks = [self._look(xf) for xf in styles.iterfind("{*}cellXfs/{*}xf")] or [Look()]

    def conditional(self, number: int) -> str:
        """What a rule of conditional formatting applies."""
        for rule in self._styles.findall("{*}dxfs/{*}dxf")[number : number + 1]:
            fill, colour = rule.find(".//{*}bgColor"), rule.find("{*}font/{*}color")
            return Look(
                "", self._colour(fill), self._colour(colour), _font_style(rule.find("{*}font"))
            ).remark
        return ""

    def _look(self, xf: Element) -> Look:
        font, fill, border = (
            next(iter(items[int(xf.get(f"{name}Id", 0)) :][:1]), Element(name))
            for name, items in self._lists.items()
        )
        solid = next(
            (p for p in fill.iterfind("{*}patternFill") if p.get("patternType", "none") != "none"), None
        )
        paint = fill.find(".//{*}stop/{*}color") if solid is None else solid.find("{*}fgColor")
        placed = next((each.attrib for each in xf.iterfind("{*}alignment")), {})
        wrapped = "wrapped" * (placed.get("wrapText") in ("1", "true"))
        sides = sorted(side.tag.rpartition("}")[2] for side in border if side.get("style", "none") != "none")
        size = next((f"{float(each.get('val', 0)):g}" for each in font.iterfind("{*}sz")), "")
        return Look(
            number_format=self._formats.get(int(xf.get("numFmtId", 0)), "General"),
            fill=self._colour(paint),
            text_colour=self._colour(font.find("{*}color")).replace("black 000000", ""),
            font_style=_font_style(font),
            font=" ".join([*(each.get("val", "") for each in font.iterfind("{*}name")), size]).strip(),
            borders=", ".join(sides),
            alignment=f"{placed.get('horizontal', '').replace('general', '')} {wrapped}".strip(),
        )

    def _colour(self, colour: Element | None) -> str:
        if colour is None:
            return ""
        code = colour.get("rgb", "")
        for key, palette in (("theme", self._theme), ("indexed", self._indexed)):
            code = code or "".join(palette[int(colour.get(key, len(palette))) :][:1])
        if len(code) < 6:
            return ""
        hue, light, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(code[-6:])))
        tint = float(colour.get("tint", 0))
        light += tint * (light if tint < 0 else 1 - light)
        shade = bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue, light, saturation))
        return f"{_name(hue, light, saturation)} {shade.hex().upper()}"


def is_on(element: Element | None) -> bool:
    return element is not None and element.get("val") not in ("0", "false", "none")


def _font_style(font: Element | None) -> str:
    tags = () if font is None else _FONT_STYLES
    return ", ".join(
        _FONT_STYLES[tag] for tag in tags if font is not None and is_on(font.find(f"{{*}}{tag}"))
    )


def _name(hue: float, light: float, saturation: float) -> str:
    if light > 0.98 or light < 0.12:
        return "white" if light > 0.5 else "black"
    name = "grey" if saturation < 0.12 else next(name for end, name in _HUES.items() if hue * 360 < end)
    return f"light {name}" if light > 0.75 else f"dark {name}" if light < 0.3 else name
