"""Any result as text, for ``print``, or as HTML with its picture, for Jupyter."""

import io
from importlib import import_module

from colgame.common.display import Result
from colgame.common.flags import called_from
from colgame.report.blocks import Block

_WIDTH = 80


def blocks_of(result: Result, *, fully: bool = False) -> list[Block]:
    module = import_module(f"colgame.report.{result.kind}")
    describe = getattr(module, "describe_fully", module.describe) if fully else module.describe
    return list(describe(result))


def render(result: Result, *, html: bool, fully: bool = False) -> str:
    with called_from("python"):
        blocks = blocks_of(result, fully=fully)
    if not html:
        from rich.console import Console

        from colgame.report.terminal import show

        text = io.StringIO()
        # As on a terminal, so that sentences wrap, but without styles and never into Jupyter.
        console = Console(file=text, force_terminal=True, force_jupyter=False, color_system=None)
        console.size = _WIDTH, 1
        show(blocks, console)
        return "\n".join(line.rstrip() for line in text.getvalue().splitlines())

    from colgame.report.canvas import picture_bytes
    from colgame.report.markup import templates

    module = import_module(f"colgame.report.{result.kind}")
    picture = picture_bytes(module.figure(result), "png") if hasattr(module, "figure") else None
    return templates().get_template("notebook.html").render(blocks=blocks, picture=picture)
