"""Showing what the reader understood of a source."""

from typing import Any, Unpack

from colgame.api.keywords import typed_options
from colgame.common.errors import ColgameError
from colgame.common.options import pick
from colgame.data.inspection import Inspection, inspect_ratings, inspect_table
from colgame.data.options import ReaderOptions, TextOptions
from colgame.data.read_ratings import read_ratings
from colgame.data.read_table import read_table


@typed_options
def inspect(source: Any, *, table: bool = False, **options: Unpack[ReaderOptions]) -> Inspection:
    """The format, columns, counts and findings of a source.

    Args:
        source: Whatever ``read_ratings`` takes.
        table: Whether to read a table of features, to which only ``header`` and ``encoding``
            apply.

    >>> summary = inspect((["ann", "bob"], ["007", "007"], [4, 2])).summary
    >>> summary.users, summary.items, summary.mean
    (2, 1, 3.0)
    """
    if not table:
        return inspect_ratings(read_ratings(source, **options))
    text_options = pick(options, TextOptions)
    for name in sorted(options.keys() - text_options.keys()):
        raise ColgameError(f"--{name.replace('_', '-')} is for ratings. Leave it or --table out.")
    return inspect_table(read_table(source, **text_options))
