"""``colgame nash``."""

import click

from colgame.cli.output import json_option, print_result
from colgame.cli.reader_options import encoding_option


@click.command("nash")
@click.argument("game", metavar="GAME.nfg")
@encoding_option
@json_option
def command(game: str, encoding: str | None, as_json: bool) -> None:
    """List the equilibria of a game in Gambit's .nfg format.

    For two players: every extreme equilibrium, in exact fractions, degenerate games included.
    For more players, or a game too large to search: the pure equilibria or, if two players have
    none, a mixed one.
    """
    from colgame.api.nash import nash

    print_result(nash(game, encoding=encoding), as_json=as_json)
