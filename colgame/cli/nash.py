"""``colgame nash``."""

import click

from colgame.cli.output import json_option, print_result


@click.command("nash")
@click.argument("game", metavar="GAME.nfg")
@json_option
def command(game: str, as_json: bool) -> None:
    """List the equilibria of a game in Gambit's .nfg format.

    For two players: every extreme equilibrium, in exact fractions, degenerate games included.
    For more players, or a game too large to search: the pure equilibria.
    """
    from colgame.api.nash import nash

    print_result(nash(game), as_json=as_json)
