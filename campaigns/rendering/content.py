"""The four fields of a mail that are templates, and how each is rendered."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from campaigns.rendering import markdown
from campaigns.rendering.errors import RenderError, TemplateError
from campaigns.rendering.handlebars.cache import compiled
from campaigns.rendering.handlebars.runtime import Run

#: The most characters that a field may render to.
MAX_BODY = 10 * 1024 * 1024
MAX_LINE = 10 * 1024


@dataclass(frozen=True)
class Content:
    """`format` describes `html` only. It is `markdown`, or else the field is HTML."""

    subject: str | None = None
    text: str | None = None
    html: str | None = None
    preview_text: str | None = None
    format: str | None = None


@dataclass(frozen=True)
class _Field:
    name: str
    attribute: str
    is_escaped: bool
    max_length: int


_FIELDS = (
    _Field("subject", "subject", False, MAX_LINE),
    _Field("text", "text", False, MAX_BODY),
    _Field("html", "html", True, MAX_BODY),
    _Field("previewText", "preview_text", True, MAX_LINE),
)


def check(content: Content) -> None:
    """Raise `RenderError` for a fault that shows without a context: bad syntax, or a helper that is unknown or misused.

    This is stricter than `render`, which lets a misused helper pass in a branch that is not taken.
    """
    for field, source in _templates(content):
        try:
            compiled(source).check()
            if field.name == "html" and content.format == "markdown":
                markdown.check(source)
        except TemplateError as error:
            raise RenderError(field.name, error.line, error.cause) from None


def render(content: Content, context: dict[str, Any], now_ms: int) -> Content:
    """The content for one mail, with `html` as HTML. Raises `RenderError`.

    `context` holds JSON values. The result, and whether a limit is exceeded, depend on the arguments alone. The order
    of an object's keys is part of that, as `#each` follows it.
    """
    fields = {name: "".join(pieces) for name, pieces in substitute(content, context, now_ms).items()}
    if content.format == "markdown" and "html" in fields:
        fields["html"] = markdown.to_html(fields["html"])
    return Content(
        subject=fields.get("subject", content.subject),
        text=fields.get("text", content.text),
        html=fields.get("html", content.html),
        preview_text=fields.get("preview_text", content.preview_text),
        format="html",
    )


def substitute(content: Content, context: dict[str, Any], now_ms: int) -> dict[str, list[str]]:
    """Raise exactly what `render` would, but sooner. Gives each field in pieces, neither joined nor converted."""
    run, fields = Run(now_ms), {}
    for field, source in _templates(content):
        try:
            pieces = compiled(source).render(context, run, escape=field.is_escaped, max_length=field.max_length)
            if field.name == "html" and content.format == "markdown":
                run.spend(markdown.check("".join(pieces)))
        except TemplateError as error:
            raise RenderError(field.name, error.line, error.cause) from None
        fields[field.attribute] = pieces
    return fields


def _templates(content: Content) -> Iterator[tuple[_Field, str]]:
    for field in _FIELDS:
        if source := getattr(content, field.attribute):
            yield field, source
