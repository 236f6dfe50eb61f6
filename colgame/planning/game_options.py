"""The options of the game that ``plan``, ``vertical`` and ``compare`` pass on to ``solve``."""

from collections.abc import Mapping
from typing import Any

from colgame.game.options import TermsOptions
from colgame.game.terms import read_terms
from colgame.simulation.inputs import sort_options

TERMS = frozenset(TermsOptions.__annotations__)
GAME_OPTIONS = TERMS | {"mixed", "smooth"}


def checked_game_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are set, once they are known to be good: nobody should wait for that news."""
    terms, others = sort_options(options, TERMS, GAME_OPTIONS - TERMS)
    read_terms(**terms)
    return {**terms, **others}
