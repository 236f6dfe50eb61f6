"""The options of the game, which ``solve``, ``plan`` and ``plot`` share."""

import click

from colgame.cli.output import bundle

game_options = bundle(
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
    click.option(
        "--mixed", is_flag=True, default=None, help="List mixed deals even if there is a pure one."
    ),
    click.option(
        "--smooth", is_flag=True, default=None, help="Also solve between the measured levels."
    ),
)
