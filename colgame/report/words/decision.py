"""A decision in words, below its headline. Every command that makes one says these."""

import math

from colgame.common.intervals import CONFIDENCE
from colgame.game.decision import Decision, NetValue, Setting, listed, short_names
from colgame.report.numbers import amount, chance, money, money_interval, share
from colgame.report.words.phrases import joined

TITLES = {"collaborate": "Collaborate", "alone": "Train alone", "unsure": "Do not sign yet"}
_SURE = (1 + CONFIDENCE) / 2


def title(decision: Decision) -> str:
    return "Collaborate with a payment" if decision.payment else TITLES[decision.verdict]


def question(decision: Decision) -> str:
    return f"Should {listed(short_names(decision.setting.names))} train a model together?"


def direction(decision: Decision) -> str:
    assert decision.payment is not None
    names, payer = short_names(decision.setting.names), decision.payment.payer
    return f"from {names[payer]} to {names[1 - payer]}"


def price(decision: Decision) -> str:
    """A sum where money was given, and else a share of the gain. Empty where nobody pays."""
    paid = decision.payment
    if paid is None:
        return ""
    if paid.amount is None:
        return f"{share(paid.share)} of what the payer's gain is worth"
    return f"{amount(paid.amount)} {decision.setting.currency or ''}".strip()


def payment(decision: Decision) -> str:
    paid = decision.payment
    if paid is None:
        return _unpriced(decision) if decision.verdict == "unsure" else "Nobody pays."
    basis = "Both are equally well off if the gain is at the low end of its range"
    if paid.amount is None:
        return f"The payment is {price(decision)}, if 1% is worth the same to both. {basis}."
    step = 10.0 ** (math.floor(math.log10(paid.high)) - 2)  # inwards, so that both ends are safe
    ends = math.ceil(paid.low / step - 1e-9) * step, math.floor(paid.high / step + 1e-9) * step
    low, high = (money(one, decision.setting.currency) for one in ends)
    room = f", and even then {low} to {high} would suit both" * (ends[0] < ends[1])
    return f"The payment is {price(decision)}, {direction(decision)}. {basis}{room}."


def net_values(decision: Decision) -> str:
    nets = named_nets(decision)
    each = [f"{value} for {name}{doubt and f' ({doubt})'}" for name, (value, doubt) in nets.items()]
    basis = "after costs and the payment" if decision.payment else "after costs"
    return f"The net value {basis} is {listed(each)}." if each else ""


def named_nets(decision: Decision) -> dict[str, tuple[str, str]]:
    """For each party in the deal, its net value in money and how sure that is."""
    setting = decision.setting
    if not (setting.in_money and decision.net_values):
        return {}
    each = zip(short_names(setting.names), decision.parties, decision.net_values, strict=True)
    return {name: _net(net, setting.currency) for name, part, net in each if part.takes_part}


def confidence(decision: Decision) -> str:
    if decision.reason == "suspect-data":
        return "No confidence is claimed: an interval cannot show a fault in the data."
    if decision.confidence is None:
        is_unknown = decision.reason in ("pays", "pays-with-payment", "nothing-pays")
        return "With no intervals on the gains, there is no telling how sure this is." * is_unknown
    if decision.deal:
        return f"The chance that it pays every party is {chance(decision.confidence)}."
    pays = 1 - decision.confidence
    needed = f"advice needs {_SURE:.1%}" if pays < _SURE else "it must clearly pay each party"
    short = f", but {needed}" * (decision.reason == "within-noise")
    return f"The chance that the best deal would pay overall is {chance(pays)}{short}."


def cost(setting: Setting, value: float) -> str:
    """A privacy weight or a utility. Without money, 1 is the worth of a gain of 1%."""
    if setting.in_money:
        return money(value, setting.currency)
    return f"the worth of a {amount(value)}% gain"


def exposure_cost(decision: Decision, assumed: float | None, break_even: float | None) -> str:
    """What is ``assumed`` where nobody said what exposure costs, and the most that it may be."""
    setting, said = decision.setting, []
    if assumed is not None and decision.best:
        counted = "next to nothing" if setting.currency else cost(setting, assumed)
        said.append(f"No cost of exposing raw data was given, so it counts as {counted}.")
    if break_even is not None and math.isfinite(break_even) and not setting.veto:
        subject = "that cost" if said else "the cost of exposing raw data"
        said.append(f"A deal pays while {subject} is below {cost(setting, break_even)} for each.")
    return joined(*said)


def _unpriced(decision: Decision) -> str:
    setting, parts = decision.setting, decision.best.parts if decision.best else ()
    worths = [
        f"{money_interval(part.worth, setting.currency)} to {name}"
        for name, part in zip(short_names(setting.names), parts, strict=False)
        if setting.in_money and part.worth.mean and decision.reason == "within-noise"
    ]
    worth = worths and f"Before the cost of exposure, the best deal is worth {listed(worths)}."
    return joined("No price is advised yet.", worth or "")


def _net(net: NetValue, currency: str | None) -> tuple[str, str]:
    if net.low is None or net.high is None or net.loss_chance is None or net.low == net.high:
        return money(net.mean, currency), ""
    largest = max(abs(net.low), abs(net.high))
    ends = f"{money(net.low, largest=largest)} to {money(net.high, largest=largest)}"
    return money(net.mean, currency, largest), f"{ends}; chance of a loss {chance(net.loss_chance)}"
