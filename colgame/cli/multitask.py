"""``colgame multitask``."""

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


@click.command("multitask")
@click.argument("table")
@click.option("--party-column", required=True, metavar="COLUMN", help="Says whose row it is.")
@label_options
@click.option("--parties", metavar="A,B", help="The parties to keep.  [default: all]")
@click.option("--train-rows", type=int, help="The most rows that each party trains on.")
@click.option("--landmarks", type=int, help="Centroids for Kapuccino's kernel.  [default: 200]")
@click.option("--exact", is_flag=True, help="Use the exact kernel, which shares support vectors.")
@click.option("--out", metavar="FILE", help="Write two parties' curves, for `colgame solve`.")
@report_options
@force_option
@click.option(
    "--levels", metavar="P,Q", help="Suppression levels of the curves.  [default: 0,0.2,0.4,0.6]"
)
@click.option("--repeats", type=int, help="Repeats behind each interval.  [default: 5]")
@click.option("--plot", metavar="FILE", help="Draw who resembles whom: .png, .svg or .pdf.")
@seed_option
@worker_options
@json_option
def command(table: str, plot: str | None, as_json: bool, **options: Any) -> None:
    """Measure multi-task learning for parties whose data differ.

    TABLE holds all parties' rows, with the same columns. Each party's error is measured alone,
    with one pooled model, and with a model of its own that learns from similar parties: linear
    (MOCHA) or with a kernel (Kapuccino). The label may be classes or numbers.
    """
    from colgame.api.multitask import multitask

    check_picture(plot, table, options["out"])
    with progress_on_stderr():
        result = multitask(table, **given(options))
    print_result(result, as_json=as_json)
    save_picture(result, plot)
