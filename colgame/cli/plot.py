"""``colgame plot``."""

from typing import Any

import click

from colgame.cli.game_options import game_options, risk_options
from colgame.cli.output import force_option, given, json_option, print_result, seed_option
from colgame.cli.reader_options import encoding_option
from colgame.common.errors import ColgameError


@click.command("plot")
@click.argument("sources", metavar="CURVES...", nargs=-1, required=True)
@click.option("--kind", metavar="KIND", help="One of the kinds above.  [default: gains]")
@click.option("--out", metavar="FILE", help="A .png, .svg or .pdf picture, or .csv numbers.")
@click.option(
    "--size", metavar="W[xH]", help="The picture's size in inches, such as 3.3, 7x3 or 17x8cm."
)
@force_option
@game_options
@risk_options
@encoding_option
@seed_option
@json_option
def command(sources: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Draw curves or the game played on them.

    CURVES are files that `colgame measure` wrote, folders that `colgame plan` wrote, or CSV
    tables of gains. Several are overlaid, or get a row of panels each.

    \b
    Kinds:
      alone-together    each party's error, alone and together
      epsilon           the mean gain against epsilon
      gain-kept         the gain kept, against epsilon and measured risk
      gains             each party's gain at every pair of levels
      utilities         each party's utility, with deals and contract marked
      frontier          the Pareto frontier
      price-of-privacy  the Price of Privacy against the privacy weight
      map               outcome and price at every pair of privacy weights
      partner-size      the gain against an unseen partner's size
    """
    if options["out"] is None and not as_json:
        raise ColgameError("--out is missing. Name a .png, .svg, .pdf or .csv file, or add --json.")
    from colgame.api.plot import plot

    print_result(plot(*sources, **given(options)), as_json=as_json)
