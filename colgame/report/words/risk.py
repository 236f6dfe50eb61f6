"""What crosses, what a guarantee promises, and what attacks achieve, all in plain odds."""

import math
from collections.abc import Mapping

from colgame.common.odds import COIN, in_100, plain_odds
from colgame.curves.guarantee import Guarantee
from colgame.curves.risk import Risk
from colgame.game.deals import Deal, Part
from colgame.game.decision import listed, short_names
from colgame.game.measured_risk import exceeding
from colgame.game.solution import Solution
from colgame.privacy.mechanism import TrainingMechanism
from colgame.privacy.mechanisms import MECHANISMS
from colgame.report.blocks import Block, Grid
from colgame.report.numbers import amount
from colgame.report.words.names import level_name
from colgame.report.words.phrases import joined

PROTECTED = {"value": "a rating's value", "rating": "a whole rating", "user": "a whole user"}
GUESSES = {
    "linkage": "picks out a customer from four known items",
    "values": "guesses a rating",
    "membership": "guesses whether a person is a customer",
}
# Guarantees for whole users and whole ratings state their own odds.
_IN_PART = {"value": "a rating", "label": "a label", "row": "a person's features"}


def exposure(names: tuple[str, ...], deal: Deal | None, opening: str = "From") -> list[str]:
    """What each party hands over, and what that leaves unprotected."""
    senders: dict[Guarantee, list[str]] = {}
    for name, part in zip(short_names(names), deal.parts if deal else (), strict=False):
        if part.guarantee and part.guarantee.shares:
            senders.setdefault(part.guarantee, []).append(name)
    return [
        joined(
            f"{opening} {'each side' if len(some) == len(names) else listed(some)}:",
            f"{promise.shares}.",
            promise.leaks and f"Not protected: {promise.leaks}.",
        )
        for promise, some in senders.items()
    ]


def attacks_on(solution: Solution) -> str:
    """On the best deal, advised or not."""
    curves, deal = solution.curves, solution.decision.best
    if deal is None:
        return ""
    senders = {n: deal.cell[n] for n in (0, 1) if deal.parts[n].sends}
    attacked = {
        n: at for n, at in senders.items() if not (at and is_bound_only(curves.mechanisms[n]))
    }
    return attacks(curves.risk, attacked) if curves.risk else by_guarantee(deal)


def attacks(risk: Risk, levels: Mapping[int, int]) -> str:
    """For each attack, on the sender that runs most risk. ``levels`` are positions, by sender."""
    said = []
    for attack, (party, right, most) in worst_chances(risk, levels).items():
        odds = plain_odds(right, blind_chance(risk, attack, party) if right < 1 else None)
        limit = f" (the guarantee allows at most {in_100(most, at_most=True)})"
        is_limited = attack == "values" and most < 0.99
        said.append(f"that {GUESSES[attack]} is {odds}{limit * is_limited}.")
    return f"Our attack {' One '.join(said)}" if said else ""


def by_guarantee(deal: Deal | None) -> str:
    """Where no attack was run: the bound (e^epsilon + delta) / (1 + e^epsilon)."""
    promised = [one.guarantee for one in deal.parts if one.guarantee] if deal else []
    bounded = [one for one in promised if one.unit in _IN_PART and math.isfinite(one.epsilon)]
    if not bounded:
        return ""
    weakest = max(bounded, key=lambda one: one.epsilon)
    most = 1 - (1 - weakest.delta) / (1 + math.exp(min(weakest.epsilon, 30)))
    return (
        f"Whoever guesses between two equally likely values of {_IN_PART[weakest.unit]} is "
        f"{plain_odds(most, at_most=True)}."
    )


def worst_chances(risk: Risk, levels: Mapping[int, int]) -> dict[str, tuple[int, float, float]]:
    """By attack: the most exposed sender, how often the attack is right, and its bound."""
    found: dict[str, tuple[int, float, float]] = {}
    for party, at in levels.items():
        for attack, figure in risk.at(party, at).items():
            bound = risk.bounds_at(party, at).get(attack, 1.0)
            right, most = (
                chance_of(one, risk, attack, party) for one in (min(figure, bound), bound)
            )
            if attack in GUESSES and (attack not in found or right > found[attack][1]):
                found[attack] = party, right, most
    return found


def chance_of(advantage: float, risk: Risk | None, attack: str, party: int = 0) -> float:
    """How often an attacker with this advantage over a blind guess is right."""
    blind = blind_chance(risk, attack, party) or 0.0
    return blind + (1 - blind) * advantage


def blind_chance(risk: Risk | None, attack: str, party: int) -> float | None:
    """None where a blind guess is next to never right, or was not measured."""
    if attack != "values":
        return COIN if attack == "membership" else None
    blind = float(risk.baselines[attack][party]) if risk and attack in risk.baselines else math.nan
    return None if math.isnan(blind) else blind


def over_the_limit(solution: Solution) -> str:
    """Where nothing is allowed: the attacks that break the limit at the strongest protection."""
    limit, risk = solution.terms.max_risk, solution.curves.risk
    if solution.decision.reason != "nothing-allowed" or limit is None or risk is None:
        return ""
    broken = {attack for party in (0, 1) for attack in exceeding(limit, risk.at(party, -1))}
    said = [
        f"one that {GUESSES[attack]} is {plain_odds(right, blind_chance(risk, attack, party))}"
        for attack, (party, right, _) in worst_chances(risk, {0: -1, 1: -1}).items()
        if attack in broken
    ]
    strongest = level_name(solution.curves, 0, -1)
    return f"Even with {strongest}, attacks break your limit: {'; '.join(said)}." if said else ""


def limit_on_risk(solution: Solution) -> list[str]:
    limit, risk = solution.terms.max_risk, solution.curves.risk
    if limit is None or risk is None:
        return []
    limits = limit if isinstance(limit, Mapping) else dict.fromkeys(risk.measured, limit)
    return [
        f"An attack that {GUESSES[attack]} may be {plain_odds(most, None, at_most=True)}."
        for attack in GUESSES
        if attack in limits
        for most in [max(chance_of(limits[attack], risk, attack, party) for party in (0, 1))]
    ]


def is_bound_only(mechanism: str | None) -> bool:
    """Private training is not attacked, so its figures are the guarantee's bounds."""
    return isinstance(MECHANISMS.get(mechanism or ""), TrainingMechanism)


def guarantee_grid(names: tuple[str, ...], deal: Deal | None) -> list[Block]:
    if deal is None:
        return []
    columns = [_column(part) for part in deal.parts]
    labels = "What is guaranteed", "What the partner sees", "What is not protected"
    header = ["", *(f"Data from {name}" for name in short_names(names))]
    return [Grid(header, list(zip(labels, *columns, strict=True)), text_columns=3)]


def _column(part: Part) -> tuple[str, str, str]:
    if part.guarantee is None:
        return "it sends nothing", "nothing", ""
    return _guaranteed(part.guarantee), part.guarantee.shares, part.guarantee.leaks


def _guaranteed(promise: Guarantee) -> str:
    if math.isinf(promise.epsilon):
        return "nothing"
    unit = PROTECTED.get(promise.unit, promise.unit)
    delta = f" and delta {promise.delta:.2g}" if promise.delta else ""
    return f"differential privacy for {unit}, at epsilon {amount(promise.epsilon)}{delta}"
