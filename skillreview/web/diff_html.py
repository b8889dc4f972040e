"""Diff rows as HTML, built here because a template loop is too slow for thousands of lines.

One markup serves the split and the unified view; the stylesheet chooses between them.
"""

import re
from html import escape
from itertools import groupby

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext, ngettext

from skillreview.diff.lines import Fold, Line, Row, split
from skillreview.formats.text import INVISIBLE, normalised


def rows(items: list[Row | Fold], whole_file_url: str = "") -> SafeString:
    html = []
    for is_changed, group in groupby(items, lambda item: isinstance(item, Row) and item.changed):
        cells = "".join(
            _fold(item, whole_file_url) if isinstance(item, Fold) else _row(item) for item in group
        )
        html.append(f'<div class="{"change" if is_changed else "context"}">{cells}</div>')
    return mark_safe("".join(html))


def source(text: str) -> SafeString:
    lines = split(normalised(text))
    return mark_safe(
        "".join(
            f'<div class="line" id="L{n}"><a href="#L{n}" '
            f'tabindex="-1">{n}</a><code>{_text(line.rstrip(chr(10)))}</code></div>'
            for n, line in enumerate(lines, 1)
        )
    )


def _fold(fold: Fold, url: str) -> str:
    label = escape(
        ngettext("%(count)s unchanged line", "%(count)s unchanged lines", fold.lines)
        % {"count": fold.lines}
    )
    if not url:
        return f'<div class="fold">{label}</div>'
    return (
        f'<button type="button" class="fold" hx-get="{escape(url)}" hx-target="closest .file" '
        f'hx-swap="outerHTML">↕ {label}</button>'
    )


def _row(row: Row) -> str:
    return _cell("old", row.old, "del", row.changed) + _cell("new", row.new, "ins", row.changed)


def _cell(side: str, line: Line | None, tag: str, is_changed: bool) -> str:
    if line is None:
        return f'<div class="line {side} blank"></div>'
    pieces = []
    for index, (text, is_marked) in enumerate(line.spans):
        # A line end or a BOM shows only where it is what changed.
        text = text.removesuffix("\n")
        if not is_marked and index == len(line.spans) - 1:
            text = text.removesuffix("\r")
        if not is_marked and index == 0 and line.number == 1:
            text = text.removeprefix("\ufeff")
        pieces.append(f"<{tag}>{_text(text)}</{tag}>" if is_marked and text else _text(text))
    if is_changed and not line.spans[-1].text.endswith("\n"):
        pieces.append(format_html('<span class="unseen">{}</span>', gettext("no line end")))
    return (
        f'<div class="line {side}" '
        f'data-line="{line.number}"><span>{line.number}</span><code>{"".join(pieces)}</code></div>'
    )


def _text(text: str) -> str:
    return INVISIBLE.sub(_named, escape(text, quote=False))


def _named(character: re.Match[str]) -> str:
    name = "CR" if character[0] == "\r" else f"U+{ord(character[0]):04X}"
    return f'<span class="unseen warning">{name}</span>'
