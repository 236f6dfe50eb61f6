"""``colgame plan``."""

from pathlib import Path
from typing import Any

import click

from colgame.cli.game_options import game_options, risk_options
from colgame.cli.output import (
    audience_option,
    force_option,
    given,
    json_option,
    print_result,
    progress_on_stderr,
    verbose_option,
)
from colgame.cli.partner_options import partner_options
from colgame.cli.reader_options import meeting_options
from colgame.cli.run_options import level_options, metric_option, party_options, run_options


@click.command("plan")
@click.argument("ratings", nargs=-1)
@click.option("--out", metavar="DIR", help="Write the report, plan.json, curves and plots here.")
@audience_option
@force_option
@click.option(
    "--protect",
    metavar="value|rating|user|none",
    help="What the recommended mechanism must be able to protect.  [default: value; "
    "for events, user]",
)
@game_options
@risk_options
@party_options
@click.option(
    "--partner",
    metavar="CARD",
    help="Take the unseen partner's size, overlap and likeness from the card of its pilot.",
)
@partner_options
@click.option(
    "--mechanism",
    metavar="NAME,...",
    help="From suppression, bounded-dp, randomized-response, binned-response, dp-sgd, dp-als and "
    "co-occurrence. A:B gives each party its own.  [default: the first three, the fourth below "
    "--max-epsilon 5, and what --protect needs; for events, co-occurrence and suppression]",
)
@click.option("--protocol", metavar="joint|exchange", help="[default: both; for events, exchange]")
@level_options
@metric_option
@run_options
@meeting_options
@verbose_option
@json_option
def command(
    ratings: tuple[str, ...], out: str | None, verbose: bool, as_json: bool, **options: Any
) -> None:
    """Measure, solve and report: should two parties collaborate?

    RATINGS is one file of ratings or events, which is split into two parties, or one file for
    each party. With --partner-size it is your own file, and the partner is estimated from it.
    With no file, a synthetic example runs. The names ml-100k and ml-1m download MovieLens.
    """
    from colgame.api.plan import plan
    from colgame.api.report import written_for

    with progress_on_stderr():
        result = plan(*ratings, out=out, **given(options))
    print_result(result, as_json=as_json, verbose=verbose)
    if out is None:
        more = "--out DIR for the report" + " or --verbose for the detail" * (not verbose)
        click.echo(f"\nAdd {more}; finished work is reused.", err=True)
    else:
        page = Path(out) / "report.html"
        click.echo(f"\n{written_for(options['audience'] or 'own', page)}", err=True)
