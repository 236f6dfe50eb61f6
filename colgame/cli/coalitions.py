"""``colgame coalitions``."""

from typing import Any

import click

from colgame.cli.game_options import money_options, risk_options, same_level_option
from colgame.cli.output import (
    bundle,
    force_option,
    given,
    json_option,
    print_result,
    progress_on_stderr,
    report_options,
)
from colgame.cli.reader_options import meeting_options
from colgame.cli.run_options import metric_option, run_options, shared_items_option
from colgame.cli.table_options import check_picture, save_picture
from colgame.common.files import check_output

_parties = bundle(
    click.option("--split", metavar="A:B:C...", help="Deal one file out in these sizes."),
    click.option("--party-column", metavar="NAME", help="The column that names the party."),
    click.option(
        "--by", metavar="users|items", help="What each party has to itself.  [default: users]"
    ),
    click.option("--holdout", metavar="random|time", help="The test rows.  [default: random]"),
)

_sharing = bundle(
    click.option(
        "--mechanism",
        metavar="NAME",
        help="As in `measure`.  [default: suppression; with an epsilon, bounded-dp; for events, "
        "co-occurrence]",
    ),
    click.option(
        "--protocol", metavar="joint|exchange", help="[default: joint; for events, exchange]"
    ),
    click.option(
        "--level", metavar="P", help="The level at which all members share.  [default: 0]"
    ),
    click.option("--epsilon", metavar="E", help="That level as an epsilon."),
    click.option(
        "--levels", metavar="P,P,...", help="Add the privacy game: each picks a level, or leaves."
    ),
    click.option("--epsilons", metavar="E,E,...", help="Those levels as epsilons."),
    shared_items_option,
)

_terms = bundle(
    click.option(
        "--privacy-weight",
        metavar="C[,C...]",
        help="The percent of gain that would just pay for sharing unprotected.  [default: 0.1]",
    ),
    click.option("--accuracy-weight", metavar="B[,B...]", help="As in `solve`.  [default: 100]"),
    click.option("--fixed-cost", metavar="F[,F...]", help="The cost of taking part.  [default: 0]"),
    click.option(
        "--rivalry", metavar="R[,R...]", help="What the other members' gains cost.  [default: 0]"
    ),
    click.option("--max-epsilon", type=float, help="Allow only levels with this epsilon or less."),
    money_options,
    risk_options,
    same_level_option,
)

_table = bundle(
    click.option("--label", metavar="COLUMN", help="Table: what to predict.  [default: label]"),
    click.option("--positive", metavar="CLASS", help="Table: the class to tell from the others."),
    click.option("--ignore", metavar="A,B", help="Table: columns to leave out."),
    click.option("--group", metavar="COLUMN", help="Table: keep each person's rows together."),
    click.option("--parties", metavar="A,B", help="Table: the parties to keep.  [default: all]"),
    click.option("--train-rows", type=int, help="Table: the most rows that a party trains on."),
    click.option("--landmarks", type=int, help="Table: Kapuccino's centroids.  [default: 200]"),
)


@click.command("coalitions")
@click.argument("sources", metavar="RATINGS...", nargs=-1, required=True)
@click.option(
    "--out",
    metavar="FILE.json|DIR",
    help="Save the measurement, and beside it the picture. Pass it back to try other weights.",
)
@report_options
@force_option
@click.option("--plot", metavar="FILE", help="Draw the picture here (.png, .svg or .pdf).")
@_parties
@_sharing
@_terms
@metric_option
@run_options
@meeting_options
@_table
@json_option
def command(
    sources: tuple[str, ...], out: str | None, plot: str | None, as_json: bool, **options: Any
) -> None:
    """Gains, stable groups and payments for 2 to 12 parties.

    RATINGS is one file for each party, one file with --split or --party-column, or what --out
    saved, which is solved again without training. Weights and costs take one value for all
    parties, or one for each.

    With --learner mocha, kapuccino or multitask (whichever of the two validates better), the
    file is a table of features with a --party-column, as in `colgame multitask`.
    """
    from colgame.api.coalitions import coalitions
    from colgame.curves.coalitions_file import file_in

    inputs = *sources, options["item_map"]
    check_picture(plot, *inputs)
    if out is not None and plot is None:
        plot = str(file_in(out).with_suffix(".png"))
        check_output(plot, inputs=inputs, force=options["force"])
    with progress_on_stderr():
        result = coalitions(*sources, out=out, **given(options))
    print_result(result, as_json=as_json)
    save_picture(result, plot)
    if out is not None:
        click.echo(
            f"\nWrote {file_in(out)} and {plot}. For other weights: colgame coalitions {out} "
            "--privacy-weight 0.5",
            err=True,
        )
