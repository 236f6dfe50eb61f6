"""Phrases that several of the pilot's results use."""

import math
from collections.abc import Sequence

from colgame.common.intervals import Estimate
from colgame.evaluation.metrics import metric_label
from colgame.pilot.card import Protection
from colgame.pilot.gains import DeclaredWeights, GainAt, PartnerGain
from colgame.pilot.ledger import Instalment, Step
from colgame.pilot.next_steps import PARTNER_CARD, NextStep
from colgame.pilot.results import METRIC_OF, Spending
from colgame.report.blocks import Block, Command, Grid, Paragraph
from colgame.report.numbers import amount, money, percent_interval, share

UNITS = {"user": "each user, with all their events", "value": "the value of each rating"}
USEFUL = {True: "useful", False: "not useful", None: "within noise"}

_LEADS = {
    "swap cards": "swap cards with your partner, and compare the keys by phone. To sell or swap, "
    f"write a trial release, with their card in place of {PARTNER_CARD}:",
    "buy": "to buy, send no release, and measure theirs when it has come:",
    "trial": "if {} is to use your data too, write a trial release:",
    "return trial": "if {} sends you a release too, measure it:",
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
    "forget": "there is no deal with {}. Make a new offer, or delete their trial release:",
    "recommend": "train on your data and all that you have received:",
    "export": "write a model that gives lists for any basket:",
    "refresh": "when you have newer data, take it in at no cost:",
    "review": "see what the lists gained on the purchases since they were made:",
}
_OPTIONAL = ("buy", "trial", "return trial")
_MONTHS = 12


def what_next(steps: Sequence[NextStep]) -> list[Block]:
    blocks: list[Block] = []
    for place, step in enumerate(steps):
        start = "Next" if place == 0 else "Then" if step.partner else "At any time"
        start = "Or" if step.action in _OPTIONAL else start
        lead = _LEADS[step.action].format(step.partner)
        blocks += [Paragraph(f"{start}, {lead}"), Command(step.command)]
    return blocks


def gain_text(gain: GainAt | Estimate | None, protect: Protection) -> str:
    """A rounded gain shows no more digits than it has."""
    if gain is None:
        return "not known"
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


def worth_of(gain: GainAt | Estimate, accuracy_weight: float, currency: str | None) -> str:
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


def spending(budget: Spending) -> str:
    total, left = budget.total, budget.left()
    rounded_up = math.ceil(100 * total.epsilon - 1e-4) / 100
    rest = (
        f"Left for newer data and other partners: as much as one release at epsilon {left:g}, or "
        f"{_MONTHS} at {budget.left(_MONTHS):g} each."
        + " Several releases cost less than the sum of their epsilons."
        * (budget.protect == "user")
        if rounded_up < budget.cap
        else "Nothing is left for newer data or another partner's own release."
    )
    return (
        f"Spent on your people, over all partners: epsilon {rounded_up:g} of at most "
        f"{budget.cap:g} (delta {total.delta:.2g}). That protects {UNITS[budget.protect]}. {rest}"
    )


def contributions(partners: Sequence[PartnerGain], protect: Protection) -> list[Block]:
    rows = [
        [one.partner, *(gain_text(gain, protect) for gain in (one.gain, one.added))]
        for one in partners
    ]
    header = ["release of", "gain by itself", "beside the others that help"][: 2 + (len(rows) > 1)]
    return [Grid(header, [row[: len(header)] for row in rows])] if rows else []
