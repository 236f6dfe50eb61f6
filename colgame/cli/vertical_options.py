"""The flags that ``vertical`` and ``compare`` share."""

import click

from colgame.cli.output import bundle

method_options = bundle(
    click.option(
        "--methods",
        metavar="A,B",
        help="What to run beside the models alone (local, best-alone and, for tables, "
        "crossed-linear and boosted-trees): splitnn, zero-fill, self-training, mpd, fpd, mpd-fpd, "
        "jpl, refer, fedmix, fedmix-oa, completion, autoencoder, centralised.  [default: all]",
    ),
    click.option(
        "--alone",
        metavar="local|optinter",
        help="With optinter, a partner must beat that model too.  [default: local]",
    ),
    click.option("--quick", is_flag=True, help="Three methods and three repeats."),
    click.option("--repeats", type=int, help="Repeats behind each interval.  [default: 5]"),
    click.option("--plot", metavar="FILE", help="Draw the gains: .png, .svg or .pdf."),
)
