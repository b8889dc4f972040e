"""A skill, rendered. Raw HTML shows as typed, and nothing loads from anywhere."""

from functools import lru_cache

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
lazy import nh3
lazy from markdown_it import MarkdownIt

from skillreview.formats.frontmatter import find_block


@lru_cache(maxsize=64)
def render(text: str) -> SafeString:
    block = find_block(text)
    body = _parser().render(text[block.body :] if block else text.removeprefix("\ufeff"))
    cleaned = nh3.clean(
        body,
        attributes={"a": {"href"}, "ol": {"start"}},
        url_schemes={"http", "https", "mailto"},
        url_relative="deny",
    )
    head = (
        format_html('<pre class="frontmatter">{}</pre>', text[block.start : block.end])
        if block
        else ""
    )
    return mark_safe(head + cleaned)


@lru_cache(maxsize=1)
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default")
    parser.add_render_rule(
        "image",
        lambda _, tokens, at, *rest: format_html("<em>[{}]</em>", tokens[at].content or "image"),
    )
    return parser
