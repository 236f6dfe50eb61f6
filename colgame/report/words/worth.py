"""The first page's picture: what each party gets free, alone, in the deal and at the ceiling."""

import math
from collections.abc import Sequence

from colgame.common.intervals import Estimate
from colgame.evaluation.metrics import metric_label
from colgame.game.deals import NO_GAIN, Deal
from colgame.game.decision import Decision, short_names
from colgame.report.blocks import Bar, Block, Chart
from colgame.report.numbers import amount, is_nothing, percent_interval
from colgame.report.words.phrases import joined

_MOST_PARTIES = 4  # more would push the price and the risk off the page
_CEILING = "Raw data (ceiling)"


def chart(decision: Decision, better_model: Sequence[Estimate] = ()) -> list[Block]:
    """Bars are gains over training alone. Beside bestsellers, they start at a score of 0."""
    setting, scores = decision.setting, decision.scores
    groups = [
        (name, bars)
        for party, name in enumerate(short_names(setting.names))
        if (bars := _bars(decision, party, better_model))
    ]
    if not 0 < len(groups) <= _MOST_PARTIES:
        return []
    metric = metric_label(setting.metric)
    title = f"How much better each one's model is than alone ({metric})"
    if scores:
        period = ", {} to {}".format(*scores.period) if scores.period else ""
        title = f"How good each one's lists are ({metric}){period}"
    shown = [bar.gain for _, bars in groups for bar in bars]
    note = "Ranges are 95% intervals." * any(one.low < one.high for one in shown)
    note = joined("Percents are against alone." * bool(scores), note)
    return [Chart(title, groups, start=-1.0 if scores else 0.0, note=note)]


def _bars(decision: Decision, party: int, better_model: Sequence[Estimate]) -> list[Bar]:
    """None for a party that has no gain to show."""
    scores, best, ceilings = decision.scores, decision.best, decision.setting.ceiling
    alone = scores.alone[party] if scores else math.nan

    def bar(label: str, role: str, gain: Estimate, remark: str = "") -> Bar:
        score = f"{alone * (1 + gain.mean):.4f}" if scores else ""
        return Bar(label, role, gain, score, ", ".join(filter(None, [_figure(gain), remark])))

    shared = []
    if best and (gain := best.parts[party].gain):
        role = "advised" if decision.deal else "unadvised"
        others = [one for n, one in enumerate(best.parts) if n != party]
        remark = "" if any(one.sends for one in others) else "as it receives nothing"
        shared.append(bar(_deal_label(best), role, gain, remark))
    ceiling = ceilings[party] if ceilings else None
    if ceiling and not (shared and shared[0].label == _CEILING and shared[0].gain != NO_GAIN):
        shared.append(bar(_CEILING, "ceiling", ceiling))
    bars = [Bar("Alone", "free", NO_GAIN, f"{alone:.4f}", "")] if scores else []
    if scores and alone > 0:
        bars.insert(0, bar("Bestsellers", "free", Estimate(scores.bestsellers[party] / alone - 1)))
    if better_model and not math.isnan(better_model[party].mean):
        bars.append(bar("Better model, alone", "free", better_model[party]))
    return [*bars, *shared] if shared else []


def _deal_label(deal: Deal) -> str:
    senders = [part for part in deal.parts if part.sends]
    if not any(part.level for part in senders):
        return _CEILING if senders and not deal.is_one_way else "The deal"
    if any(part.epsilon is None for part in senders):
        return "Protected in part"
    epsilons = dict.fromkeys(amount(part.epsilon or 0) for part in senders)
    return f"Protected, epsilon {' and '.join(epsilons)}"


def _figure(gain: Estimate) -> str:
    """With the digits of the headline."""
    if is_nothing(gain):
        return "no gain"
    figure = percent_interval(gain, 2 if abs(gain.mean) < 0.1 else 1)
    return f"{figure}, maybe nothing" if gain.within_noise else figure
