"""The decision, and the paper's game beside it, over many privacy weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.intervals import Estimate
from colgame.game.negotiation import REASONS, Negotiation
from colgame.game.payoffs import Game, benefit_of
from colgame.game.rules import NO_CELL, play, price_at

Advice = Literal["alone", "collaborate", "contract", "payment"]
ADVICES: tuple[Advice, ...] = ("alone", "collaborate", "contract", "payment")
_CELLS_AT_ONCE = 2**18  # bounds the memory, and stays within the processor's cache


@dataclass(frozen=True, eq=False)
class Sweep:
    """Arrays with one entry for each pair of weights.

    Attributes:
        advice: A position in ``ADVICES``: a solution's ``recommendation``, unless someone pays.
        deals: The advised deal's position in the negotiation, and ``sources`` its source; or -1.
        equilibria: The first deal's flattened cell in that source's game, or the first's; or -1.
        price_of_privacy: That equilibrium's, 1 with none, and NaN where it is undefined.
        recommended_price: The share of the unprotected gain that the decision loses.
    """

    advice: Ints
    deals: Ints
    sources: Ints
    equilibria: Ints
    price_of_privacy: Floats
    recommended_price: Floats


def sweep(
    negotiation: Negotiation, first: ArrayLike, second: ArrayLike, game: int | None = None
) -> Sweep:
    """At party 1's and party 2's weights, which broadcast together.

    With ``game``, all the equilibria are that source's.
    """
    weights = np.stack(np.broadcast_arrays(first, second), axis=-1).astype(float)
    rows = weights.reshape(-1, 2)
    size = max(len(negotiation.deals), *(game.playable.size for game in negotiation.games))
    parts = [
        vars(_swept(negotiation, some, game))
        for some in np.array_split(rows, min(len(rows), -(-len(rows) * size // _CELLS_AT_ONCE)))
    ]
    joined = {name: np.concatenate([one[name] for one in parts]) for name in parts[0]}
    return Sweep(**{name: values.reshape(weights.shape[:-1]) for name, values in joined.items()})


def round_weights(reach: float, given: float, most: int) -> Floats:
    """About ``most`` round weights or fewer, from 0 to ``reach``, with ``given`` among them."""
    exponent = math.floor(math.log10(reach / most))
    step = next(step for step in (1, 2, 5, 10) if step * 10.0**exponent * most >= reach)
    count = math.ceil(reach / (step * 10.0**exponent))
    return np.unique([given, *(float(f"{step * n}e{exponent}") for n in range(count + 1))])


def _swept(negotiation: Negotiation, weights: Floats, game: int | None) -> Sweep:
    found = negotiation.rulings(weights)
    positions = np.where(found.are("collaborate"), found.deals, NO_CELL)
    sources, cells = np.full((2, len(weights)), NO_CELL)
    kept = np.zeros(len(weights))
    whole = np.full(len(weights), _benefit(negotiation, negotiation.setting.ceiling or ()))
    for position in np.unique(positions[positions != NO_CELL]).tolist():
        deal, here = negotiation.deal(position), positions == position
        sources[here] = deal.source
        kept[here] = _benefit(negotiation, [part.gain for part in deal.parts])
        whole[here] = _benefit(negotiation, negotiation.ceiling_beside(deal))
        if not deal.is_one_way:
            cells[here] = np.ravel_multi_index(
                deal.cell, negotiation.games[deal.source].playable.shape
            )
    equilibria: Ints = np.empty(len(weights), int)
    prices: Floats = np.empty(len(weights))
    for source in np.unique(np.maximum(sources, 0)).tolist():
        here = np.maximum(sources, 0) == source
        equilibria[here], prices[here] = unbound(negotiation.games[source], weights[here])
    cases: dict[Advice, Mask] = {
        "alone": positions == NO_CELL,
        "payment": found.reasons == REASONS.index("pays-with-payment"),
        "collaborate": (cells == equilibria) & (cells != NO_CELL),
    }
    codes = np.array([*map(ADVICES.index, cases)])
    advice = np.select([*cases.values()], [*codes], ADVICES.index("contract"))
    if game is not None and len(negotiation.games) > 1:
        equilibria, prices = unbound(negotiation.games[game], weights)
    lost = 1 - kept / np.where(whole != 0, whole, np.nan)
    return Sweep(advice, positions, sources, equilibria, prices, lost)


def _benefit(negotiation: Negotiation, gains: Sequence[Estimate | None]) -> float:
    terms = negotiation.games[0].terms
    return sum(
        float(benefit_of(terms, n, np.array(one.mean))) for n, one in enumerate(gains) if one
    )


def unbound(game: Game, weights: Floats) -> tuple[Ints, Floats]:
    """The first equilibrium and its price, at each row of weights."""
    cells = play(game, [game.utility(n, weights[:, n, None, None]) for n in (0, 1)]).deal
    return cells, price_at(game, cells)
