"""Renders a mail's content: Handlebars in each field, then Markdown. Pure functions, with no database."""

from campaigns.rendering.content import Content, check, render, substitute
from campaigns.rendering.errors import RenderError

__all__ = ["Content", "RenderError", "check", "render", "substitute"]
