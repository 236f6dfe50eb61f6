"""The equilibria of any game in a Gambit file."""

from colgame.common.files import PathLike
from colgame.game.nash import Equilibria
from colgame.game.normal_form.equilibria import equilibria
from colgame.game.normal_form.nfg import read_nfg


def nash(path: PathLike, *, encoding: str | None = None) -> Equilibria:
    """Every extreme equilibrium of the two-player game in a .nfg file, degenerate or not.

    With more players, or a game too large to search, the result holds pure equilibria only and
    its ``complete`` is false. The file's ``encoding`` is detected unless given.

    >>> from pathlib import Path
    >>> pennies = 'NFG 1 R "Pennies" { "A" "B" } { 2 2 } 1 -1 -1 1 -1 1 1 -1'
    >>> _ = Path("pennies.nfg").write_text(pennies)
    >>> [only] = nash("pennies.nfg").equilibria
    >>> only.strategies[0]
    (Fraction(1, 2), Fraction(1, 2))
    """
    game = read_nfg(path, encoding)
    found, complete = equilibria(game)
    return Equilibria(game.title, game.players, game.strategies, tuple(found), complete)
