"""The options of the game, which ``solve``, ``plan`` and ``plot`` share."""

import click

from colgame.cli.output import bundle

money_options = bundle(
    click.option(
        "--value-per-percent",
        metavar="V[,V]",
        help="What a gain of 1% is worth to each party in money, such as 100k. The other weights "
        "and costs are then money too.",
    ),
    click.option("--currency", metavar="NAME", help="The name of that money, such as EUR."),
)

risk_options = bundle(
    click.option(
        "--privacy-loss",
        metavar="paper|measured",
        help="What a level costs: 1 - level, or the mean share of the attacks' success that it "
        "leaves. Or name one attack: linkage, values or membership.  [default: paper]",
    ),
    click.option(
        "--max-risk",
        metavar="R",
        help="Allow only levels at which no attack has a larger advantage, from 0 to 1. Or limit "
        "some: linkage=0.2,values=0.5.",
    ),
)

same_level_option = click.option(
    "--same-level", is_flag=True, default=None, help="Consider only equal levels for all parties."
)

game_options = bundle(
    money_options,
    click.option(
        "--privacy-weight",
        metavar="C[,C]",
        help="What sharing unprotected data costs each party. With the default accuracy weight, "
        "the percent of gain that would just pay for it.  [default: 0.1]",
    ),
    click.option(
        "--accuracy-weight",
        metavar="B[,B]",
        help="What each party's gain is worth: 100 times the worth of a gain of 1%.  "
        "[default: 100]",
    ),
    click.option(
        "--fixed-cost", metavar="F[,F]", help="Each party's cost of taking part.  [default: 0]"
    ),
    click.option(
        "--rivalry",
        metavar="R[,R]",
        help="What the partner's gain costs each party, in the unit of the accuracy weight.  "
        "[default: 0]",
    ),
    click.option(
        "--max-epsilon", type=float, help="Allow only levels that guarantee this epsilon or less."
    ),
    same_level_option,
    click.option(
        "--mixed", is_flag=True, default=None, help="List mixed deals even if there is a pure one."
    ),
    click.option(
        "--smooth", is_flag=True, default=None, help="Also solve between the measured levels."
    ),
)
