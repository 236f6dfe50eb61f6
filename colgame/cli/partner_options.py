"""The options that describe an unseen partner, which ``measure`` and ``plan`` share."""

import click

from colgame.cli.output import bundle

partner_options = bundle(
    click.option(
        "--partner-size",
        metavar="S[,S...]",
        help="Estimate from your data alone, for an unseen partner with S times as many users.",
    ),
    click.option(
        "--item-overlap",
        type=float,
        metavar="SHARE",
        help="The share of your items that the unseen partner has too.  "
        "[default: 1; 0 with --by items]",
    ),
    click.option(
        "--user-overlap",
        type=float,
        metavar="SHARE",
        help="The share of the smaller party's users whose ratings the other already holds.  "
        "[default: 0; 1 with --by items]",
    ),
    click.option(
        "--taste-shift",
        type=float,
        metavar="SHARE",
        help="The share of common items on which the unseen partner's opinion is unrelated to "
        "yours.  [default: 0]",
    ),
    click.option(
        "--estimator",
        metavar="corrected|plain",
        help="Whether to correct for size, or only divide your data and play both sides.  "
        "[default: corrected]",
    ),
)
