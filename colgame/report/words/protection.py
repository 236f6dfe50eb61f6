"""What a guarantee promises, and what attacks achieve against it."""

import math

from colgame.curves.guarantee import Guarantee
from colgame.game.deals import Deal, Part
from colgame.game.decision import short_names
from colgame.game.measured_risk import exceeding, exposure
from colgame.game.solution import Solution
from colgame.privacy.mechanism import TrainingMechanism
from colgame.privacy.mechanisms import MECHANISMS
from colgame.report.blocks import Block, Grid, Paragraph
from colgame.report.numbers import amount
from colgame.report.words.names import ATTACK_NAMES, level_name

PROTECTED = {"value": "a rating's value", "rating": "a whole rating", "user": "a whole user"}


def attacks(solution: Solution) -> str:
    """What the partner can do with what it gets, for the sender that runs more risk."""
    curves, deal = solution.curves, solution.decision.deal
    if (risk := curves.risk) is None or deal is None or solution.weak_protection:
        return ""  # that warning says it in the same words
    senders = (n for n in (0, 1) if deal.parts[n].sends)
    party = max(senders, key=lambda n: sum(risk.at(n, deal.cell[n]).values()))
    kind = "That is what our attacks achieve; better ones may achieve more."
    if deal.cell[party] and is_bound_only(curves.mechanisms[party]):
        kind = "That is the most that the guarantee allows."
    found = exposure(risk, party, deal.cell[party])
    return found and f"{found} {kind}"


def over_the_limit(solution: Solution) -> str:
    """Where nothing is allowed: the attacks that break the limit at the strongest protection."""
    limit, risk = solution.terms.max_risk, solution.curves.risk
    if solution.decision.reason != "nothing-allowed" or limit is None or risk is None:
        return ""
    both = [exceeding(limit, risk.at(party, -1)) for party in (0, 1)]
    worst = {attack: max(one.get(attack, 0) for one in both) for attack in both[0] | both[1]}
    scores = " and ".join(f"{one:.2f} at {ATTACK_NAMES[name]}" for name, one in worst.items())
    return (
        scores and f"With {level_name(solution.curves, 0, -1)}, an attacker still scores {scores}."
    )


def is_bound_only(mechanism: str | None) -> bool:
    """Private training is not attacked, so its figures are the guarantee's bounds."""
    return isinstance(MECHANISMS.get(mechanism or ""), TrainingMechanism)


def guarantee_grid(names: tuple[str, ...], deal: Deal | None) -> list[Block]:
    if deal is None:
        return [Paragraph("No deal is advised, so nothing is sent.")]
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
    factor = amount(math.exp(min(promise.epsilon, 700)))
    exception = f", up to a chance of {promise.delta:.2g}" if promise.delta else ""
    change = "adding or removing one" if promise.unit in ("rating", "user") else "changing it"
    return (
        f"differential privacy for {unit}, at epsilon {amount(promise.epsilon)}: {change} makes "
        f"whatever the partner sees at most {factor} times more or less likely{exception}"
    )
