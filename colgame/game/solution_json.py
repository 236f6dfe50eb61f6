"""A solution as JSON and as table rows: plain numbers, with intervals under keys of their own."""

from dataclasses import replace
from typing import Any

from colgame.common.findings import warnings_in
from colgame.common.intervals import Estimate
from colgame.common.stored import plain
from colgame.game.solution import Outcome, Solution


def solution_json(solution: Solution) -> dict[str, Any]:
    terms, payment = solution.terms, solution.side_payment
    return {
        "verdict": solution.verdict,
        "recommendation": solution.recommendation,
        "confidence": solution.confidence,
        "price_of_privacy": solution.price_of_privacy,
        "price_interval": _ends(solution.price_interval),
        "deals": [_outcome(deal) for deal in solution.deals],
        "mixed_deals": solution.mixed_deals,
        "mixed_search": solution.mixed_search,
        "contract": _outcome(solution.contract),
        "temptations": solution.temptations,
        "free_riding": solution.free_riding,
        "stability": solution.stability,
        "break_even": solution.break_even,
        "shared_break_even": solution.shared_break_even,
        "side_payment": payment and {**plain(payment), "outcome": _outcome(payment.outcome)},
        "payment_advised": solution.payment_advised,
        "net_values": solution.net_values,
        "frontier": [_outcome(outcome) for outcome in solution.frontier],
        "optimum": _outcome(solution.optimum),
        "price_of_anarchy": solution.price_of_anarchy,
        "smooth": solution.smooth,
        "parties": solution.curves.parties,
        "levels": solution.curves.levels,
        "playable": solution.playable,
        "terms": {
            **plain(replace(terms, benefit=None, privacy_loss=None)),
            "benefit": "custom" if terms.benefit else "default",
            "privacy_loss": terms.loss_name,
        },
        "warnings": warnings_in(solution.findings),
    }


def solution_records(solution: Solution) -> list[dict[str, Any]]:
    """One row for each deal, the contract, the optimum and training alone."""
    named = [("deal", deal) for deal in solution.deals]
    others = {"contract": solution.contract, "optimum": solution.optimum}
    named += [(name, outcome) for name, outcome in others.items() if outcome]
    rows = [
        _row(
            name,
            [*one.levels, *_means(one.gains), *_means(one.utilities)],
            one.price_of_privacy.mean if one.price_of_privacy else None,
        )
        for name, one in named
    ]
    price_alone = None if solution.price_of_privacy is None else 1.0
    return [*rows, _row("alone", [1.0, 1.0, 0.0, 0.0, 0.0, 0.0], price_alone)]


def _row(name: str, numbers: list[float], price: float | None) -> dict[str, Any]:
    columns = [f"{column}_{party}" for column in ("level", "gain", "utility") for party in (1, 2)]
    return {"outcome": name, **dict(zip(columns, numbers, strict=True)), "price_of_privacy": price}


def _outcome(outcome: Outcome | None) -> dict[str, Any] | None:
    if outcome is None:
        return None
    price = outcome.price_of_privacy
    return {
        "levels": outcome.levels,
        "gains": _means(outcome.gains),
        "utilities": _means(outcome.utilities),
        "price_of_privacy": price.mean if price else None,
        "regret": outcome.regret,
        "gain_intervals": [_ends(gain) for gain in outcome.gains],
        "utility_intervals": [_ends(utility) for utility in outcome.utilities],
        "price_interval": _ends(price),
        "regret_bound": outcome.regret_bound,
        "at_highest_level": outcome.at_highest_level,
        "cell": outcome.cell,
    }


def _means(estimates: tuple[Estimate, Estimate]) -> list[float]:
    return [estimate.mean for estimate in estimates]


def _ends(estimate: Estimate | None) -> list[float] | None:
    return [estimate.low, estimate.high] if estimate else None
