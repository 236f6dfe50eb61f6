"""``colgame inspect``."""

from typing import Any

import click

from colgame.cli.output import given, json_option, print_result, progress_on_stderr
from colgame.cli.reader_options import meeting_options


@click.command("inspect")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--table", is_flag=True, help="Read a table of features, not ratings.")
@meeting_options
@click.option("--party-column", metavar="NAME", help="Column that names each rating's party.")
@click.option(
    "--by", metavar="users|items", help="What each party has to itself.  [default: users]"
)
@click.option("--label", metavar="COLUMN", help="Table: what is predicted.  [default: label]")
@click.option("--positive", metavar="CLASS", help="Table: the class to tell from the others.")
@click.option("--group", metavar="COLUMN", help="Table: the column of people.")
@click.option("--id", metavar="COLUMN", help="Two tables: the column to join on.  [default: id]")
@click.option("--partner-id", metavar="COLUMN", help="Its name in the second, if that differs.")
@click.option("--ignore", metavar="A,B", help="Table: columns to leave out of the checks.")
@json_option
def command(files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show what the reader understood of FILE: its format, columns, counts and assumptions.

    Given a file for each party, say how well they fit together.
    """
    from colgame.api.inspect import inspect

    with progress_on_stderr():
        result = inspect(*files, **given(options))
    print_result(result, as_json=as_json)
