"""The one Jinja set-up and style sheet for every page that Umbo makes."""

from umbo.io.pages.rendering import templates_of, write_page

__all__ = ["templates_of", "write_page"]
