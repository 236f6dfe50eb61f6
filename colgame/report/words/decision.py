"""A decision in words, below its headline. Every command that makes one says these."""

import math

from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.evaluation.metrics import metric_label
from colgame.game.decision import Decision, NetValue, Setting, listed, short_names
from colgame.report.blocks import Block, Grid, Lead
from colgame.report.numbers import amount, chance, money, share
from colgame.report.words import notes
from colgame.report.words.phrases import joined

TITLES = {"collaborate": "Collaborate", "alone": "Train alone", "unsure": "Do not sign yet"}


def blocks(decision: Decision, *more: str | Finding) -> list[Block]:
    """The headline, then what it costs and exposes, ``more`` points, and what to try next."""
    points = [payment(decision), net_values(decision), *exposure(decision), *more]
    lead = [Lead(decision.headline), *score_grid(decision)]
    return [*lead, *notes.bullets("", points), *notes.hint(next_step(decision))]


def score_grid(decision: Decision) -> list[Block]:
    """On events: what comes free, beside what the partner brings."""
    if (scores := decision.scores) is None:
        return []
    together = "With the partner" if decision.deal else "In the best deal"
    columns = {"Bestsellers": scores.bestsellers, "Alone": scores.alone, together: scores.together}
    shown = {name: [f"{one:.4f}" for one in own] for name, own in columns.items() if own}
    period = ", {} to {}".format(*scores.period) if scores.period else ""
    rows = zip(short_names(decision.setting.names), *shown.values(), strict=True)
    return [Grid([metric_label(decision.setting.metric) + period, *shown], list(rows))]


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
        return ""
    basis = "It leaves both equally well off even at the low end of the gain's 95% interval"
    if paid.amount is None:
        return f"The payment is {price(decision)}, if 1% is worth the same to both. {basis}."
    step = 10.0 ** (math.floor(math.log10(paid.high)) - 2)  # inwards, so that both ends are safe
    ends = math.ceil(paid.low / step - 1e-9) * step, math.floor(paid.high / step + 1e-9) * step
    low, high = (money(one, decision.setting.currency) for one in ends)
    room = f"; {low} to {high} would suit both" * (ends[0] < ends[1])
    return f"The payment is {price(decision)}. {basis}{room}."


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


def exposure(decision: Decision) -> list[str]:
    """What each party hands over, and what that leaves unprotected."""
    if decision.deal is None:
        return []
    senders: dict[tuple[str, str], list[str]] = {}
    names = short_names(decision.setting.names)
    for name, part in zip(names, decision.parties, strict=True):
        if not part.sends:
            senders.setdefault(("nothing", ""), []).append(name)
        elif (promise := part.guarantee) and promise.shares:
            delta = f" (delta {promise.delta:.2g})" if promise.delta else ""
            senders.setdefault((promise.shares + delta, promise.leaks), []).append(name)
    return [
        joined(
            f"From {'each side' if len(some) == len(names) else listed(some)}: {shares}.",
            leaks and f"Not protected: {leaks}.",
        )
        for (shares, leaks), some in senders.items()
    ]


def confidence(decision: Decision) -> str:
    if decision.reason == "suspect-data":
        return "No confidence is claimed: an interval cannot show a fault in the data."
    if decision.confidence is None:
        is_unknown = decision.reason in ("pays", "pays-with-payment", "nothing-pays")
        return (
            "These gains have no intervals, so there is no telling how sure this is." * is_unknown
        )
    if decision.deal:
        return f"The chance that it pays every party is {chance(decision.confidence)}."
    return f"The chance that the best deal would pay is {chance(1 - decision.confidence)}."


def cost(setting: Setting, value: float) -> str:
    """A privacy weight or a utility. Without money, 1 is the worth of a gain of 1%."""
    return money(value, setting.currency) if setting.in_money else f"a gain of {amount(value)}%"


def assumed_cost(decision: Decision, weight: float, break_even: float | None) -> str:
    """Where nobody said what exposure costs: what stands in, and the most that it may be."""
    setting = decision.setting
    assumed = f"No cost of exposure was given, so {cost(setting, weight)} is assumed."
    if break_even is None or math.isinf(break_even):
        return assumed if decision.best else ""
    most = f"cost each side less than {cost(setting, break_even)}"
    return f"{assumed} A deal is advised only if handing over raw data would {most}."


def next_step(decision: Decision) -> str:
    """The option that would change the answer, or put it in money."""
    if decision.reason == "nothing-allowed":
        limits = ["max_risk"] * decision.setting.limits.on_risk + ["max_epsilon", "protect"]
        return (
            f"Measure stronger protection, or allow weaker with {' or '.join(map(flag, limits))}. "
            f"Only {flag('protect', 'none')} allows raw data."
        )
    if decision.reason == "one-sided" and len(decision.parties) == 2:
        return (
            f"A party can take part and send nothing under {flag('protocol', 'exchange')}, "
            f"without {flag('same_level', True)}."
        )
    if decision.reason == "others-failed":
        return "Run the plan with these options, which measures this deal again."
    if decision.reason == "protection-unmeasured":
        return f"Leave {flag('privacy', False)} out to measure it."
    if decision.reason == "better-model":
        return f"Plan again with that model: {flag('learner', 'bayes')}."
    if decision.payment and decision.payment.amount is None:
        return f"For the payment in money, {how_to_give_money()}."
    return ""


def how_to_give_money() -> str:
    return f"add {flag('value_per_percent', '100k')} and {flag('currency', 'EUR')}"


def _net(net: NetValue, currency: str | None) -> tuple[str, str]:
    if net.low is None or net.high is None or net.loss_chance is None or net.low == net.high:
        return money(net.mean, currency), ""
    largest = max(abs(net.low), abs(net.high))
    ends = f"{money(net.low, largest=largest)} to {money(net.high, largest=largest)}"
    return money(net.mean, currency, largest), f"{ends}; chance of a loss {chance(net.loss_chance)}"
