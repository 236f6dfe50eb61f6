"""``colgame measure``."""

from typing import Any

import click

from colgame.cli.output import force_option, given, json_option, print_result, progress_on_stderr
from colgame.cli.partner_options import partner_options
from colgame.cli.reader_options import meeting_options
from colgame.cli.run_options import level_options, metric_option, party_options, run_options


@click.command("measure")
@click.argument("ratings", nargs=-1, required=True)
@click.option("--out", metavar="FILE", help="Write the curves here, for `solve` and `plot`.")
@force_option
@click.option(
    "--mechanism",
    metavar="NAME",
    help="suppression, bounded-dp, randomized-response, binned-response, dp-sgd, dp-als or "
    "co-occurrence; or A:B, one for each party.  [default: suppression; with --epsilons, "
    "bounded-dp; for events, co-occurrence]",
)
@click.option("--protocol", metavar="joint|exchange", help="[default: joint; for events, exchange]")
@level_options
@party_options
@partner_options
@metric_option
@run_options
@meeting_options
@json_option
def command(ratings: tuple[str, ...], out: str | None, as_json: bool, **options: Any) -> None:
    """Measure scores alone and together over a grid of privacy levels.

    RATINGS is one file of ratings or events, split into two parties, or one file for each party.
    """
    from colgame.api.measure import measure

    with progress_on_stderr():
        curves = measure(*ratings, out=out, **given(options))
    print_result(curves, as_json=as_json)
    if out is not None:
        click.echo(f"\nWrote {out}. Next: colgame solve {out}", err=True)
