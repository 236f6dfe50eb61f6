"""The flags that settle how a file is read."""

import click

from colgame.cli.output import bundle

header_option = click.option(
    "--header/--no-header",
    default=None,
    help="Whether the first row holds column names.  [default: detected]",
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="That of a text file, such as cp1250.  [default: detected]"
)

reader_options = bundle(
    click.option(
        "--scale",
        metavar="LOW:HIGH",
        help="Rating scale; 1:5,0:1 gives each party its own.  [default: as in the data]",
    ),
    click.option(
        "--values", metavar="CELL=R,...", help="What cells stand for, as up=1,down=0,99=unrated."
    ),
    click.option("--user-column", metavar="NAME", help="Column of users, by name or number."),
    click.option("--item-column", metavar="NAME", help="Column of items."),
    click.option("--rating-column", metavar="NAME", help="Column of ratings."),
    click.option("--time-column", metavar="NAME", help="Column of times."),
    click.option(
        "--feedback",
        metavar="ratings|events",
        help="What the rows are.  [default: events where no column holds ratings]",
    ),
    click.option(
        "--events",
        metavar="TYPE[=WEIGHT],...",
        help="Event types that count, as view=1,purchase=5.  [default: all but refunds and such]",
    ),
    click.option("--event-column", metavar="NAME", help="Column of event types."),
    click.option("--min-rating", type=float, metavar="R", help="Read ratings from R up as events."),
    header_option,
    encoding_option,
    click.option(
        "--layout",
        metavar="long|wide|wide-items",
        help="A row for each rating, for each user, or for each item.  [default: detected]",
    ),
    click.option(
        "--zeros",
        metavar="rating|unrated",
        help="What a 0 means.  [default: rating, except in a wide sheet with no empty cell]",
    ),
)

meeting_options = bundle(
    click.option("--names", metavar="A,B", help="What to call the parties.  [default: by file]"),
    click.option(
        "--item-map",
        metavar="FILE",
        help="Two columns: the first party's item IDs, and the other's.",
    ),
    reader_options,
)
