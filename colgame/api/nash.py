"""The equilibria of any game in a Gambit file."""

from typing import Unpack

from colgame.api.public import public
from colgame.common.files import PathLike
from colgame.data.options import EncodingOptions
from colgame.game.nash import Equilibria, solve_normal_form
from colgame.game.normal_form.nfg import read_nfg


@public
def nash(path: PathLike, **options: Unpack[EncodingOptions]) -> Equilibria:
    """Every extreme equilibrium of the two-player game in a .nfg file, degenerate or not.

    With more players, or a game too large to search, ``complete`` is false and the result holds the
    pure equilibria or, if two players have none, a mixed one.

    >>> from pathlib import Path
    >>> pennies = 'NFG 1 R "Pennies" { "A" "B" } { 2 2 } 1 -1 -1 1 -1 1 1 -1'
    >>> _ = Path("pennies.nfg").write_text(pennies)
    >>> [only] = nash("pennies.nfg").equilibria
    >>> only.strategies[0]
    (Fraction(1, 2), Fraction(1, 2))
    """
    return solve_normal_form(read_nfg(path, options.get("encoding")))
