"""From curves and weights to everything that a negotiator needs to know."""

import math
from functools import cache, partial
from typing import Unpack, cast

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.intervals import Estimate
from colgame.common.options import whole_number
from colgame.curves.gains import gains_of
from colgame.curves.result import Curves
from colgame.game import bargaining
from colgame.game.break_even import break_even
from colgame.game.mixed import mixed_deals
from colgame.game.negotiation import negotiation_over
from colgame.game.options import SolveOptions, TermsOptions
from colgame.game.outcomes import Outcome, outcome_at, verified
from colgame.game.payoffs import Game, game_of
from colgame.game.resampling import Resampled, resample, stretched
from colgame.game.rules import RECOMMENDATIONS, cell_of, play, ranked_deals
from colgame.game.smooth import smooth_game
from colgame.game.solution import Solution
from colgame.game.terms import read_terms


def solve(curves: Curves, **options: Unpack[SolveOptions]) -> Solution:
    r"""``colgame.solve`` for curves in memory.

    With one level each, a party takes part up to a privacy weight of 100 times its gain. Beyond
    that, its partner can pay it so that both are left with half of the surplus.

    >>> from colgame.curves.gains_csv import read_gains
    >>> curves = read_gains("level_1,level_2,gain_1,gain_2\n0,0,50%,25%", "example")
    >>> [solve(curves, privacy_weight=weight).recommendation for weight in (24, 26)]
    ['collaborate', 'alone']
    >>> payment = solve(curves, privacy_weight=30).side_payment
    >>> payment.low, payment.fair, payment.high
    (5.0, 12.5, 20.0)
    """
    terms, error = read_terms(**cast(TermsOptions, options)), options.get("error")
    given_seed = options.get("seed")
    seed = whole_number(flag("seed"), 0 if given_seed is None else given_seed, least=0)
    if error is not None and not callable(error):
        raise ColgameError(f"error: {error!r} cannot be called. Give a function of two levels.")
    gains = gains_of(curves)
    game = game_of(gains, terms)
    continuous = smooth_game(curves, game, error) if options.get("smooth") or error else None
    negotiation = negotiation_over([gains], terms)
    played = play(game)
    recommendation = RECOMMENDATIONS[int(played.recommendation)]
    resampled = resample(curves, game, played, seed) if curves.has_intervals else None
    regret_bounds = resampled.regret_bounds if resampled else None
    outcome = cache(partial(outcome_at, curves, game, regret_bounds))

    deals = tuple(verified(game, outcome(cell)) for cell in ranked_deals(game, played.is_deal))
    by_lot = (options.get("mixed") or not deals) and not terms.same_level
    lotteries, search = mixed_deals(game, curves.parties) if by_lot else ((), "skipped")
    agreed, best = cell_of(game, played.contract), bargaining.optimum(game)
    contract, optimum = (outcome(cell) if cell else None for cell in (agreed, best))
    price = _price(game, deals, resampled)
    resamples = resampled.games if resampled and curves.sampling_error else None
    needs_contract = curves.protocol == "exchange" and recommendation == "contract"
    return Solution(
        curves=curves,
        game=game,
        negotiation=negotiation,
        decision=negotiation.decide(terms.privacy_weight),
        game_recommendation=recommendation,
        game_payment=bargaining.side_payment(game, outcome),
        price_of_privacy=price.mean if price else None,
        price_interval=price,
        deals=deals,
        mixed_deals=lotteries,
        mixed_search=search,
        contract=contract,
        temptations=bargaining.temptations(game, agreed) if agreed else None,
        free_riding=needs_contract and _shares_less(deals, contract),
        break_even=(break_even(game, 0, resamples), break_even(game, 1, resamples)),
        shared_break_even=break_even(game, None, resamples),
        frontier=tuple(map(outcome, bargaining.frontier(game))),
        optimum=optimum,
        price_of_anarchy=bargaining.price_of_anarchy(optimum, deals),
        stability=resampled.stability if resampled else None,
        smooth=continuous,
        seed=seed,
    )


def _price(game: Game, deals: tuple[Outcome, ...], resampled: Resampled | None) -> Estimate | None:
    if math.isnan(game.prices[0, 0]):
        return None
    price = (deals[0].price_of_privacy if deals else None) or Estimate(1.0, 1.0, 1.0)
    return stretched(price, resampled.prices) if resampled else Estimate(price.mean)


def _shares_less(deals: tuple[Outcome, ...], contract: Outcome | None) -> bool:
    """Whether unbound parties walk away, or one protects more than the contract has it do."""
    if contract is None:
        return False
    return not deals or any(deals[0].levels[n] > contract.levels[n] for n in (0, 1))
