"""What every sheet of a workbook shares. Text is only ever written as text."""

from typing import Any

HEADING = {"bold": True, "font_color": "white", "bg_color": "#1C2733"}
_MOST_CHARACTERS = 32_767


def write_text(sheet: Any, line: int, place: int, text: str, style: Any = None) -> None:
    if len(text) > _MOST_CHARACTERS:
        text = text[: _MOST_CHARACTERS - 40] + " (cut to fit a cell; see bins.csv)"
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own rich-text XML.
        sheet.write_rich_string(line, place, text[0], text[1], text[2:], *filter(None, [style]))
    else:
        sheet.write_string(line, place, text, style)
