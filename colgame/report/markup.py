"""Blocks and pictures as HTML. The templates escape every value, so names stay text."""

import base64
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("colgame.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["class_name"] = lambda value: type(value).__name__
    environment.filters["png_address"] = _png_address
    return environment


def _png_address(picture: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(picture).decode()}"
