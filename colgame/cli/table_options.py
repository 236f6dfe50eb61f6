"""What ``interactions`` and ``multitask`` share: naming the label, and drawing the result."""

from importlib import import_module
from typing import TYPE_CHECKING

import click

from colgame.cli.output import bundle
from colgame.cli.reader_options import encoding_option, header_option
from colgame.common.files import check_output

if TYPE_CHECKING:
    from colgame.common.display import Result

label_options = bundle(
    click.option("--label", metavar="COLUMN", help="The column to predict.  [default: label]"),
    click.option("--positive", metavar="CLASS", help="The class to tell from all the others."),
    click.option("--ignore", metavar="A,B", help="Columns to leave out."),
    click.option(
        "--group", metavar="COLUMN", help="Keep each person's rows on one side of splits."
    ),
    header_option,
    encoding_option,
)


def check_picture(path: str | None, *inputs: object) -> None:
    """Refuse a ``--plot`` path now rather than after the work. Named outright, it may exist."""
    if path is None:
        return
    from colgame.report.canvas import picture_format

    picture_format(path)
    check_output(path, inputs=inputs, flag="--plot", force=True)


def save_picture(result: "Result", path: str | None) -> None:
    if path is not None:
        from colgame.report.canvas import save_figure

        save_figure(import_module(f"colgame.report.{result.kind}").figure(result), path)
