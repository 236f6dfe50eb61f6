"""``colgame interactions``."""

from typing import Any

import click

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


@click.command("interactions")
@click.argument("table")
@label_options
@click.option("--partner-columns", metavar="A,B", help="The columns that a partner would bring.")
@click.option(
    "--models",
    metavar="A,B",
    help="Rivals to run beside OptInter: lr, poly2, fm, fnn, ipnn, deepfm, optinter-m, "
    "optinter-f, random.  [default: all]",
)
@click.option(
    "--ablations",
    is_flag=True,
    help="Also run a bi-level search, no retraining, and baselines of OptInter's size.",
)
@click.option("--repeats", type=int, help="Repeats behind each interval.  [default: 5]")
@click.option("--plot", metavar="FILE", help="Draw each pair's method: .png, .svg or .pdf.")
@report_options
@force_option
@seed_option
@worker_options
@json_option
def command(table: str, plot: str | None, as_json: bool, **options: Any) -> None:
    """Find the best model alone, and the feature pairs that matter.

    TABLE is a CSV or libFM file with a two-class label. OptInter chooses for each pair of columns
    whether to memorise, factorise or ignore it, and is compared with the usual click-through
    models. Needs the 'neural' extra.
    """
    from colgame.api.interactions import interactions

    check_picture(plot, table)
    with progress_on_stderr():
        result = interactions(table, **given(options))
    print_result(result, as_json=as_json)
    save_picture(result, plot)
