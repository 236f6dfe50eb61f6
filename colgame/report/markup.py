"""Blocks and pictures as HTML. The templates escape every value, so names stay text."""

import base64
import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

# Control characters, those that reverse the direction of text, and bytes that were not UTF-8.
_UNSEEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("colgame.report"),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["class_name"] = lambda value: type(value).__name__
    environment.filters["png_address"] = _png_address
    return environment


def _visible(value: object) -> object:
    """A name from a file with such characters spelled out, as the terminal shows it."""
    if type(value) is not str:  # markup is the templates' own
        return value
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], value)


def _png_address(picture: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(picture).decode()}"
