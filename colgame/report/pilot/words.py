"""Phrases that several of the pilot's results use."""

import math
from collections.abc import Sequence

from colgame.common.intervals import Estimate
from colgame.evaluation.metrics import metric_label
from colgame.pilot.card import Protection
from colgame.pilot.gains import DeclaredWeights, GainAt
from colgame.pilot.ledger import Instalment, Step
from colgame.pilot.next_steps import PARTNER_CARD, NextStep
from colgame.pilot.results import METRIC_OF
from colgame.privacy.budget import Spent
from colgame.report.blocks import Block, Command, Paragraph
from colgame.report.numbers import amount, money, percent_interval, share

UNITS = {"user": "each user, with all their events", "value": "the value of each rating"}
USEFUL = {True: "useful", False: "not useful", None: "within noise"}

_LEADS = {
    "swap cards": "swap cards with your partner, and compare the keys by phone. Then, with their "
    f"card in place of {PARTNER_CARD}:",
    "send": "write a release, and mail it to {}:",
    "send when paid": "when {} has paid for your last step, write the next one:",
    "send again": "a release for {} was paid for, but writing it was cut short. This writes it, "
    "at no cost:",
    "receive": "when the release of {} has come:",
    "pay and receive": "pay {} for its last step as the terms say, unless you have. When the next "
    "release has come:",
    "offer": "name a price to {}, in place of AMOUNT. Use --pay for the most that you would pay "
    "for their release, or --ask for the least that you would take for yours:",
    "agree": "mail {} your offer, or your gains if you share them. When theirs has come:",
    "sign": "read the terms, sign them, and swap signatures with {}:",
    "recommend": "train on your data and all that you have received:",
}


def what_next(steps: Sequence[NextStep]) -> list[Block]:
    blocks: list[Block] = []
    for place, step in enumerate(steps):
        start = "Next" if place == 0 else "Then" if step.partner else "At any time"
        lead = _LEADS[step.action].format(step.partner)
        blocks += [Paragraph(f"{start}, {lead}"), Command(step.command)]
    return blocks


def gain_text(gain: GainAt, protect: Protection) -> str:
    """A rounded gain shows no more digits than it has."""
    digits, ends = 1 if protect == "user" else 2, (gain.mean, gain.low, gain.high)
    while digits and all(round(one, digits + 1) == one for one in ends):
        digits -= 1
    return percent_interval(Estimate(gain.mean, gain.low, gain.high), digits)


def metric_of(protect: Protection) -> str:
    return metric_label(METRIC_OF[protect])


def exact_sum(value: float, currency: str | None) -> str:
    """To the cent, since it is signed."""
    text = f"{value:,.2f}".removesuffix(".00") if value >= 1 else amount(value)
    return f"{text} {currency}" if currency else text


def worth_of(gain: GainAt, accuracy_weight: float, currency: str | None) -> str:
    mean, low, high = (
        money(accuracy_weight * one, largest=accuracy_weight * max(-gain.low, gain.high))
        for one in (gain.mean, gain.low, gain.high)
    )
    return f"{mean} {currency} ({low} to {high})" if currency else f"{mean} ({low} to {high})"


def declared(weights: DeclaredWeights) -> dict[str, str | None]:
    """By label. The accuracy weight is shown for 1%, as people think of it."""
    amounts = {
        "value of a 1% gain": weights.accuracy_weight and weights.accuracy_weight / 100,
        "privacy weight": weights.privacy_weight,
        "fixed cost": weights.fixed_cost,
        "rivalry": weights.rivalry,
    }
    return {
        label: None if value is None else exact_sum(value, weights.currency)
        for label, value in amounts.items()
    }


def amount_sent(total: Instalment | Step | GainAt | None) -> str:
    if total is None:
        return "nothing"
    return f"epsilon {total.epsilon:g}" + f" for {share(total.share)} of the users" * (
        total.share < 1
    )


def spending(total: Spent, cap: float, protect: Protection) -> str:
    rounded_up = math.ceil(100 * total.epsilon - 1e-4) / 100
    return (
        f"Spent on your people, over all partners: epsilon {rounded_up:g} of at most {cap:g} "
        f"(delta {total.delta:.2g}). That protects {UNITS[protect]}."
    ) + " Nothing is left for newer data or another partner." * (rounded_up >= cap)
