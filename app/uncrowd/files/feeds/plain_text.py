"""The text of a feed: without markup, and without recruiters' addresses and phone numbers."""

import html
import re
from typing import Any

from selectolax.lexbor import LexborHTMLParser

_BLOCKS = "p, div, br, hr, li, ul, ol, dt, dd, tr, h1, h2, h3, h4, h5, h6, section, article, blockquote, pre"
_TAGS = "|".join([*_BLOCKS.split(", "), "a|b|i|u|em|strong|span|font|table|td|img|script|style|html|body|sup|sub"])
_MARKUP = re.compile(rf"</?({_TAGS})(\s[^<>]*)?/?>|<!--", re.IGNORECASE)
_CONTACT = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(\.[\w-]{1,63})+"
    r"|(?<![\w+])\+[1-9](?:[ .()-]{0,2}\d){9,14}\b"  # international
    r"|(?<![\w.-])0[1-9](?:[ .-]?\d\d){4}\b"  # French
    r"|(?<![\w.-])(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}\b"  # North American
)
REMOVED = "[contact removed]"


def plain_text(text: Any) -> Any:
    """Anything but text is passed on, for the field's own check to refuse."""
    if not isinstance(text, str):
        return text
    if not _MARKUP.search(text):
        text = _unescape(text)  # many feeds escape their HTML
    if _MARKUP.search(text):
        text = _without_markup(text)
    lines = (" ".join(line.split()) for line in _CONTACT.sub(REMOVED, text).splitlines())
    return "\n".join(filter(None, lines))


def _unescape(text: str) -> str:
    """Whole references only: `R&D&notes` holds none."""
    return re.sub(r"&#?\w{1,32};", lambda reference: html.unescape(reference[0]), text)


def _without_markup(markup: str) -> str:
    page = LexborHTMLParser(markup)
    page.strip_tags(["script", "style", "template"])
    for block in page.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    for cell in page.css("td, th"):
        cell.insert_after(" ")
    return page.body.text() if page.body else ""


def supplied(fields: dict[str, Any]) -> dict[str, Any]:
    """What a feed lacks is left as it is stored, so it must be absent and not null."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def joined(*parts: Any) -> str:
    return ", ".join(dict.fromkeys(text for part in parts if part is not None and (text := str(part).strip())))
