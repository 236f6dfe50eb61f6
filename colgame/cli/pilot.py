"""``colgame pilot``."""

import sys
from typing import Any

import click

from colgame.cli.output import force_option, given, json_option, print_result, progress_on_stderr
from colgame.cli.reader_options import reader_options

_site = click.option("--site", required=True, metavar="DIR", help="Your site's private folder.")
_partner = click.option("--partner", required=True, metavar="CARD", help="Your partner's card.")


def _out(metavar: str, text: str) -> Any:
    return click.option("--out", required=True, metavar=metavar, help=text)


def _declared(name: str, text: str, metavar: str = "AMOUNT") -> Any:
    return click.option(name, metavar=metavar, help=f"{text} It is told to your partner.")


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group("pilot", cls=_InOrder)
def command() -> None:
    """Measure a deal between two real sites, neither of which sees the other's data.

    Each runs these commands on its own machine, and mails the other the files that they write.
    `status` always tells the next one.
    """


@command.command("open")
@click.argument("data")
@_site
@click.option("--name", required=True, help="What your partner knows you by.")
@click.option(
    "--max-epsilon",
    required=True,
    type=float,
    help="The most that may ever be spent on your people, over all partners. It cannot be changed.",
)
@_out("CARD", "The card to give your partner.")
@click.option(
    "--catalogue",
    metavar="FILE",
    help="Your item IDs, if they are public anyway.  [default: only items with many users]",
)
@click.option(
    "--protect",
    metavar="user|value",
    help="With value, ratings are shared under pseudonyms.  [default: user]",
)
@click.option(
    "--card-epsilon",
    type=float,
    help="What the card spends.  [default: a tenth of the cap, up to 0.8]",
)
@click.option("--item-map", metavar="FILE", help="Two columns: your item IDs, and your partner's.")
@reader_options
@force_option
@json_option
def open_command(data: str, as_json: bool, **options: Any) -> None:
    """Set up your site, and write its card."""
    from colgame.api.pilot import pilot_open

    with progress_on_stderr():
        result = pilot_open(data, **given(options))
    print_result(result, as_json=as_json)


@command.command("send")
@_site
@_partner
@click.option(
    "--epsilon",
    required=True,
    type=float,
    help="The total towards this partner, with your card and earlier steps.",
)
@click.option("--share", type=float, help="For ratings, the total share of users.  [default: 1]")
@_out("RELEASE", "The file to give your partner.")
@click.option("--dry-run", is_flag=True, help="Only say what would leave.")
@click.option("--yes", is_flag=True, help="Do not ask first. Without a terminal it never asks.")
@force_option
@json_option
def send_command(as_json: bool, yes: bool, **options: Any) -> None:
    """Write a protected release for your partner."""
    from colgame.api.pilot import pilot_send

    with progress_on_stderr():
        if not (yes or options["dry_run"]) and sys.stdin.isatty() and sys.stderr.isatty():
            preview = pilot_send(**{**given(options), "dry_run": True})
            if preview.is_new:
                click.echo(f"{preview}\n", err=True)
                click.confirm("Spend this, and write the file?", abort=True, err=True)
        result = pilot_send(**given(options))
    print_result(result, as_json=as_json)


@command.command("receive")
@click.argument("release")
@_site
@_partner
@_out("GAINS", "The gains file to give your partner.")
@_declared("--privacy-weight", "What sharing unprotected data would cost you.")
@_declared("--value-per-percent", "What a gain of 1% is worth to you, such as 100k.")
@_declared("--accuracy-weight", "Or 100 times that.")
@_declared("--currency", "The name of the money, such as EUR.", "NAME")
@_declared("--fixed-cost", "Your cost of taking part.")
@_declared("--rivalry", "What your partner's gain costs you, in the unit of the accuracy weight.")
@force_option
@json_option
def receive_command(release: str, as_json: bool, **options: Any) -> None:
    """Measure what your partner's release gains you."""
    from colgame.api.pilot import pilot_receive

    with progress_on_stderr():
        result = pilot_receive(release, **given(options))
    print_result(result, as_json=as_json)


@command.command("agree")
@click.argument("gains")
@_site
@_partner
@_out("FOLDER", "For terms.json and terms.html.")
@force_option
@json_option
def agree_command(gains: str, as_json: bool, **options: Any) -> None:
    """Work out the terms from both sites' gains."""
    from colgame.api.pilot import pilot_agree

    with progress_on_stderr():
        result = pilot_agree(gains, **options)
    print_result(result, as_json=as_json)


@command.command("recommend")
@_site
@_out("FILE", "CSV, or Parquet if the name ends in .parquet.")
@click.option("--top", type=int, help="How many items for each user.  [default: 10]")
@force_option
@json_option
def recommend_command(as_json: bool, **options: Any) -> None:
    """List each user's best items, with all that you received."""
    from colgame.api.pilot import pilot_recommend

    with progress_on_stderr():
        result = pilot_recommend(**given(options))
    print_result(result, as_json=as_json)


@command.command("status")
@_site
@json_option
def status_command(site: str, as_json: bool) -> None:
    """Show what was spent and received, and the next command."""
    from colgame.api.pilot import pilot_status

    with progress_on_stderr():
        result = pilot_status(site=site)
    print_result(result, as_json=as_json)
