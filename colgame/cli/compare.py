"""``colgame compare``."""

from typing import Any

import click

from colgame.cli.game_options import game_options
from colgame.cli.output import (
    force_option,
    given,
    json_option,
    print_result,
    progress_on_stderr,
    report_options,
    seed_option,
)
from colgame.cli.reader_options import meeting_options
from colgame.cli.run_options import worker_options
from colgame.cli.table_options import check_picture, save_picture
from colgame.cli.vertical_options import method_options


@click.command("compare")
@click.argument("ratings", nargs=-1, required=True)
@click.option("--split", metavar="A:B", help="Sizes, where one file is split.  [default: 1:1]")
@click.option("--overlap", type=float, help="The share of users who can be matched.  [default: 1]")
@method_options
@click.option(
    "--mechanism",
    metavar="NAME",
    help="How pooled ratings are protected, as in `measure`.  [default: randomized-response]",
)
@click.option("--protocol", metavar="joint|exchange", help="[default: exchange]")
@report_options
@force_option
@game_options
@meeting_options
@worker_options
@seed_option
@json_option
def command(ratings: tuple[str, ...], plot: str | None, as_json: bool, **options: Any) -> None:
    """Compare pooling ratings with vertical federated learning.

    RATINGS is one file, whose items are dealt to two parties, or one file for each party. All
    methods are scored on the first party's held-out ratings. Needs the 'neural' extra.
    """
    from colgame.api.compare import compare

    check_picture(plot, *ratings)
    with progress_on_stderr():
        result = compare(*ratings, **given(options))
    print_result(result, as_json=as_json)
    save_picture(result, plot)
