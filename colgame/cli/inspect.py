"""``colgame inspect``."""

from typing import Any

import click

from colgame.cli.output import given, json_option, print_result, progress_on_stderr
from colgame.cli.reader_options import reader_options


@click.command("inspect")
@click.argument("file")
@click.option("--table", is_flag=True, help="Read a table of features, not ratings.")
@reader_options
@click.option("--party-column", metavar="NAME", help="Column that names each rating's party.")
@json_option
def command(file: str, as_json: bool, **options: Any) -> None:
    """Show what the reader understood of FILE: its format, columns, counts and assumptions."""
    from colgame.api.inspect import inspect

    with progress_on_stderr():
        result = inspect(file, **given(options))
    print_result(result, as_json=as_json)
