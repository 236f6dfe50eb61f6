"""``colgame vertical``."""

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
from colgame.cli.run_options import worker_options
from colgame.cli.table_options import check_picture, label_options, save_picture
from colgame.cli.vertical_options import method_options


@click.command("vertical")
@click.argument("table")
@click.argument("partner_table", required=False)
@label_options
@click.option("--id", metavar="COLUMN", help="The column to join on.  [default: id]")
@click.option("--partner-id", metavar="COLUMN", help="Its name in the partner's table, if another.")
@click.option("--partner-label", metavar="COLUMN", help="The partner's own label, if it has one.")
@click.option("--partner-positive", metavar="CLASS", help="Its class to tell from all the others.")
@click.option(
    "--partner-columns", metavar="A,B", help="One table: the partner's.  [default: a random half]"
)
@click.option("--overlap", type=float, help="One table: the share of users shared.  [default: 0.5]")
@click.option(
    "--skew",
    type=float,
    help="One table: how far shared users lean to high values of the label holder's first column, "
    "from 0 to 1.  [default: 0]",
)
@click.option("--labelled", type=float, help="The share of labels to train on.  [default: 1]")
@method_options
@click.option(
    "--privacy/--no-privacy",
    default=None,
    help="Measure privacy levels and solve the game.  [default: privacy]",
)
@click.option(
    "--mechanism",
    metavar="NAME",
    help="The label holder's: randomized-response or withholding.  [default: the first for two "
    "classes, else the second]",
)
@click.option("--levels", metavar="P,P,...", help="Its levels.  [default: suited to it]")
@click.option(
    "--partner-mechanism",
    metavar="NAME",
    help="The partner's: withholding, score-response, fixed-encoder, private-encoder or, with "
    "--partner-label, randomized-response.  [default: withholding; with --max-epsilon, one that "
    "meets it]",
)
@click.option("--partner-levels", metavar="P,P,...", help="Its levels.  [default: suited to it]")
@click.option("--out", metavar="FILE", help="Write the curves here, for `solve` and `plot`.")
@report_options
@force_option
@game_options
@worker_options
@seed_option
@json_option
def command(
    table: str, partner_table: str | None, plot: str | None, as_json: bool, **options: Any
) -> None:
    """Measure vertical federated learning on two tables.

    TABLE holds the label, and PARTNER_TABLE other facts about some of the same users. Given one
    table, its columns and rows are dealt out to simulate a partner. Needs the 'neural' extra.
    """
    from colgame.api.vertical import vertical

    check_picture(plot, table, partner_table, options["out"])
    with progress_on_stderr():
        result = vertical(table, partner_table, **given(options))
    print_result(result, as_json=as_json)
    save_picture(result, plot)
    if out := options["out"]:
        click.echo(f"\nWrote {out}. For other weights: colgame solve {out}", err=True)
