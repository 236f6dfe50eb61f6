"""From curves and weights to everything that a negotiator needs to know."""

from functools import cache, partial

from colgame.common.intervals import Estimate
from colgame.common.options import Numbers, whole_number
from colgame.curves.result import Curves
from colgame.game import bargaining
from colgame.game.break_even import break_even, shared_break_even
from colgame.game.outcomes import outcome_at
from colgame.game.payoffs import Game, game_of
from colgame.game.resampling import Resampled, resample, widened_price
from colgame.game.rules import RECOMMENDATIONS, Decision, cell_of, decide, price_at, ranked_deals
from colgame.game.solution import Outcome, Solution
from colgame.game.terms import Functions, read_terms


def solve(
    curves: Curves,
    *,
    privacy_weight: Numbers | None = None,
    accuracy_weight: Numbers | None = None,
    fixed_cost: Numbers | None = None,
    rivalry: Numbers | None = None,
    max_epsilon: float | None = None,
    mixed: bool = False,
    smooth: bool = False,
    benefit: Functions | None = None,
    privacy_loss: Functions | None = None,
    seed: int = 0,
) -> Solution:
    """Find the deals, the contract and the Price of Privacy, and how sure they are."""
    terms = read_terms(
        privacy_weight=privacy_weight,
        accuracy_weight=accuracy_weight,
        fixed_cost=fixed_cost,
        rivalry=rivalry,
        max_epsilon=max_epsilon,
        benefit=benefit,
        privacy_loss=privacy_loss,
    )
    seed = whole_number("--seed", seed, least=0)
    game = game_of(curves, terms)
    decision = decide(game)
    resampled = resample(curves, game, decision, seed) if curves.repeats > 1 else None
    outcome = cache(
        partial(outcome_at, curves, game, resampled.regret_bounds if resampled else None)
    )

    deals = tuple(map(outcome, ranked_deals(game, decision.is_deal)))
    agreed, best = cell_of(game, decision.contract), bargaining.optimum(game)
    contract, optimum = (outcome(cell) if cell else None for cell in (agreed, best))
    recommendation = RECOMMENDATIONS[int(decision.recommendation)]
    price = _price(game, decision, deals, resampled)
    return Solution(
        curves=curves,
        terms=terms,
        playable=(tuple(game.allowed[0].tolist()), tuple(game.allowed[1].tolist())),
        recommendation=recommendation,
        price_of_privacy=price.mean if price else None,
        price_interval=price,
        deals=deals,
        mixed_deals=(),
        mixed_search="skipped",
        contract=contract,
        temptations=agreed
        and (bargaining.temptation(game, 0, agreed), bargaining.temptation(game, 1, agreed)),
        free_riding=curves.protocol == "exchange"
        and recommendation == "contract"
        and _over_protect(deals, contract),
        break_even=(break_even(game, 0), break_even(game, 1)),
        shared_break_even=shared_break_even(game),
        side_payment=bargaining.side_payment(game, outcome),
        frontier=tuple(map(outcome, bargaining.frontier(game))),
        optimum=optimum,
        price_of_anarchy=bargaining.price_of_anarchy(optimum, deals),
        stability=resampled.stability if resampled else None,
        smooth=None,
    )


def _price(
    game: Game, decision: Decision, deals: tuple[Outcome, ...], resampled: Resampled | None
) -> Estimate | None:
    if price_at(game, decision.deal) != price_at(game, decision.deal):
        return None
    price = (deals[0].price_of_privacy if deals else None) or Estimate(1.0, 1.0, 1.0)
    return widened_price(price, resampled) if resampled else Estimate(price.mean)


def _over_protect(deals: tuple[Outcome, ...], contract: Outcome | None) -> bool:
    if not deals or contract is None:
        return True
    return any(deals[0].levels[n] > contract.levels[n] for n in (0, 1))
