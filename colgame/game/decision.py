"""The one answer, which the screen, JSON, pages, sliders and a pilot's terms all show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from colgame.common.intervals import Estimate
from colgame.common.stored import plain
from colgame.curves.baselines import ListScores
from colgame.evaluation.metrics import metric_label
from colgame.game.deals import NO_GAIN, Deal, Part
from colgame.game.limits import Limits

Verdict = Literal["collaborate", "alone", "unsure"]
Reason = Literal[
    "pays",
    "pays-with-payment",
    "within-noise",
    "suspect-data",
    "better-model",
    "protection-unmeasured",
    "others-failed",
    "nothing-allowed",
    "nothing-pays",
    "one-sided",
    "not-confirmed",
    "partner-adds-nothing",
]
VERDICTS: dict[Reason, Verdict] = {
    "pays": "collaborate",
    "pays-with-payment": "collaborate",
    "within-noise": "unsure",
    "suspect-data": "unsure",
    "better-model": "unsure",
    "protection-unmeasured": "unsure",
    "others-failed": "unsure",
    "nothing-allowed": "alone",
    "one-sided": "alone",
    "nothing-pays": "alone",
    "not-confirmed": "alone",
    "partner-adds-nothing": "alone",
}
_WHY: dict[Reason, str] = {
    "suspect-data": "the data is suspect, so act on the warning and run again",
    "better-model": "against a better model alone, the best deal no longer pays",
    "protection-unmeasured": "the partner helps, but what protection leaves of that is unmeasured",
    "others-failed": "this deal was measured only once, and a like one failed when measured again",
    "not-confirmed": "the deal that looked best did not pay when it was measured again",
    "partner-adds-nothing": "the partner does not clearly help, even with nothing protected",
}
_YOU = "you"  # the first party's name beside an unseen partner
_LONGEST_NAME = 24
_MOST_LISTED = 3  # beyond this many parties, a sentence gives the range of their gains
_PROTECTED = {"value": "values", "rating": "whole ratings", "user": "whole people"}
_IN_PART = {"rating": "single ratings", "label": "labels", "row": "feature values"}


@dataclass(frozen=True)
class Payment:
    """Who pays the other, priced at the low ends of the gains' intervals.

    Attributes:
        low: The least that the other party would accept, in the unit of the weights.
        high: The most that the payer can pay and still be sure not to lose.
        fair: The payment that leaves both equally well off there.
        amount: ``fair`` where the weights are money, and else None.
        share: ``fair`` as a share of what the payer's mean gain is worth to it.
    """

    payer: int
    low: float
    high: float
    fair: float
    amount: float | None
    share: float


@dataclass(frozen=True)
class NetValue:
    """What a deal is worth to a party after its costs and any payment, with a 95% interval.

    Attributes:
        loss_chance: That the true value is below 0. Like the ends, None without intervals.
    """

    mean: float
    low: float | None
    high: float | None
    loss_chance: float | None


@dataclass(frozen=True)
class Setting:
    """What is the same for every deal on the table.

    Attributes:
        ceiling: Each party's gain if nothing were protected, where that was measured.
        in_money: Whether the user said what a gain is worth.
        veto: Why no deal may be advised on this measurement, whatever it shows.
        is_estimate: Whether gains were projected, and not measured on what will be sent.
        has_offers: Whether a party named a price in place of its gain.
        has_shared_gains: Whether a party told the other figures from its raw data.
        is_undated: Whether a log was tested otherwise than forward in time.
        is_summed: Whether releases were added up, each with only a share of the noise.
        scores: On events, what the lists score without the partner.
    """

    names: tuple[str, ...]
    metric: str
    limits: Limits
    ceiling: tuple[Estimate | None, ...] | None = None
    in_money: bool = False
    currency: str | None = None
    veto: Reason | None = None
    is_estimate: bool = False
    has_offers: bool = False
    has_shared_gains: bool = False
    is_undated: bool = False
    is_summed: bool = False
    scores: ListScores | None = None


@dataclass(frozen=True)
class Decision:
    """Whether to collaborate, who sends what, what each party gains, and who pays.

    Attributes:
        best: The best deal that was found, also where it is not advised.
        net_values: Each party's from the advised deal, in the unit of the weights.
        confidence: The chance that the advised deal pays every party or, where none is advised,
            that the best does not pay. It assumes normal errors; None without intervals.
    """

    reason: Reason
    setting: Setting = field(repr=False)
    best: Deal | None = field(default=None, repr=False)
    payment: Payment | None = None
    net_values: tuple[NetValue, ...] | None = field(default=None, repr=False)
    confidence: float | None = None

    @property
    def verdict(self) -> Verdict:
        return VERDICTS[self.reason]

    @property
    def deal(self) -> Deal | None:
        """The deal to sign. While the verdict is unsure there is none."""
        return self.best if self.verdict == "collaborate" else None

    @property
    def parties(self) -> tuple[Part, ...]:
        return self.deal.parts if self.deal else (Part(),) * len(self.setting.names)

    @property
    def scores(self) -> ListScores | None:
        """Bestsellers, alone, and with the partner in the ``best`` deal."""
        scores = self.setting.scores
        if scores is None or scores.together or self.best is None:
            return scores
        return scores.after([(part.gain or NO_GAIN).mean for part in self.best.parts])

    @property
    def headline(self) -> str:
        """One sentence. It holds no weight and no sum, so the partner may read it too."""
        if self.deal:
            return _collaborate(self.setting, self.deal, self.payment)
        why = _WHY.get(self.reason) or _why_not(self)
        if self.verdict == "unsure":
            return f"Do not sign yet: {why}."
        return (
            f"Train alone: {why}{_ceiling(self.setting) * (self.reason != 'partner-adds-nothing')}."
        )

    def to_dict(self) -> dict[str, Any]:
        unadvised = self.best.parts if self.best and not self.deal else None
        return plain(
            {
                "verdict": self.verdict,
                "headline": self.headline,
                "reason": self.reason,
                "parties": [*map(_as_json, self.parties)],
                "payment": self.payment,
                "ceiling": self.setting.ceiling,
                "scores": self.scores,
                "nearest": unadvised and [*map(_as_json, unadvised)],
            }
        )


def _as_json(part: Part) -> dict[str, Any]:
    return {name: getattr(part, name) for name in ("sends", "protects", "epsilon", "level", "gain")}


def short_names(names: Sequence[str], longest: int = _LONGEST_NAME) -> tuple[str, ...]:
    """Names that fit a sentence or a table, and can be told apart."""

    def shortened(name: str, longest: int) -> str:
        name, kept = " ".join(name.split()), (longest - 3) // 2
        return name if len(name) <= longest else f"{name[:kept]}...{name[-kept:]}"

    short = [shortened(f"party {name}" if name.isdigit() else name, longest) for name in names]
    if len(set(short)) == len(short):
        return tuple(short)
    return tuple(f"{shortened(name, longest - 4)} ({n})" for n, name in enumerate(names, start=1))


def listed(words: Sequence[str]) -> str:
    """As in "a, b and c"."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def _collaborate(setting: Setting, deal: Deal, payment: Payment | None) -> str:
    names, opening = short_names(setting.names), "Collaborate one way"
    if not deal.is_one_way:
        opening = "Collaborate"
    if payment:
        opening += f", with a payment from {names[payment.payer]} to {names[1 - payment.payer]}"
    gains = _gains(setting, [part.gain for part in deal.parts], "gains")
    gains += " in a test without dates, which can overstate that severalfold" * setting.is_undated
    told = f", and {gains}" * any(part.gain not in (None, NO_GAIN) for part in deal.parts)
    return f"{opening}: {_sending(setting, deal)}{told}, {_protection(setting, deal)}."


def _why_not(decision: Decision) -> str:
    setting, best, limits = decision.setting, decision.best, decision.setting.limits
    if best and decision.reason == "within-noise":
        gains = _gains(setting, [part.gain for part in best.parts], "gains", intervals=True)
        return f"if {_sending(setting, best)}, {gains}, {_doubt(setting, best)}"
    if setting.has_offers:
        unmet = "the most that one would pay is below the least that the other would take"
        return unmet if best else "nobody offers a release that the other wants"
    if decision.reason == "nothing-pays":
        return "no deal pays every party" if limits.protect == "none" else "no protected deal pays"
    if decision.reason == "one-sided":
        if len(setting.names) > 2:
            return "no deal pays every member unless some pay others"
        return "both would have to send, and only one would gain"
    if limits.protect == "none" or limits.on_risk:
        return "nothing that was measured keeps to the limits"
    return (
        f"nothing that was measured protects {_PROTECTED[limits.protect]} within the limits "
        f"(epsilon {limits.epsilon_for(limits.protect):g} or less)"
    )


def _doubt(setting: Setting, deal: Deal) -> str:
    pairs = zip(short_names(setting.names), (part.gain for part in deal.parts), strict=True)
    gains = {name: gain for name, gain in pairs if gain and gain != NO_GAIN}
    unclear = [name for name, gain in gains.items() if gain.within_noise]
    if 0 < len(unclear) < len(gains):
        return f"which for {listed(unclear)} is within noise and may be no gain at all"
    if deal.helps(clearly=True):
        return "which is clear but at its low end would not cover the costs"
    return "which is within noise and may be no gain at all"


def _ceiling(setting: Setting) -> str:
    gains = setting.ceiling or ()
    if setting.limits.protect == "none" or not any(one and one.mean > 0 for one in gains):
        return ""
    return f"; at the ceiling, with nothing protected, {_gains(setting, gains, 'would gain')}"


def _sending(setting: Setting, deal: Deal) -> str:
    """As in "both send at epsilon 3" or "a sends at epsilon 3 and b sends without a guarantee"."""
    senders: dict[str, list[str]] = {}
    for name, part in zip(short_names(setting.names), deal.parts, strict=True):
        if part.sends:
            senders.setdefault(_how(part), []).append(name)
    everyone = "both" if len(deal.parts) == 2 else f"all {len(deal.parts)}"
    return listed(
        [
            f"{everyone if len(names) == len(deal.parts) else listed(names)} "
            f"{'send' if names[1:] or names == [_YOU] else 'sends'} {how}"
            for how, names in senders.items()
        ]
    )


def _how(part: Part) -> str:
    if part.epsilon is not None:
        return f"at epsilon {part.epsilon:.3g}"
    return f"at level {part.level:.3g}" if part.level else "unprotected data"


def _gains(
    setting: Setting, gains: Sequence[Estimate | None], verb: str, *, intervals: bool = False
) -> str:
    """As in "a gains 1.25% and b 0.40% in RMSE"."""

    def size(gain: Estimate) -> str:
        digits = 2 if abs(gain.mean) < 0.1 else 1
        ends = f" ({100 * gain.low:z.{digits}f} to {100 * gain.high:z.{digits}f})"
        is_shown = (intervals or setting.is_estimate) and math.isfinite(gain.low)
        return f"{'an estimated ' * setting.is_estimate}{gain.mean:z.{digits}%}{ends * is_shown}"

    pairs = zip(short_names(setting.names), gains, strict=True)
    known = [(name, gain) for name, gain in pairs if gain and gain != NO_GAIN]
    means = [gain.mean for _, gain in known]
    metric = "" if setting.metric == "error" else f" in {metric_label(setting.metric)}"
    if len(known) > _MOST_LISTED:
        return f"each {verb} {min(means):z.2%} to {max(means):z.2%}{metric}"
    verb = verb.removesuffix("s") if known and known[0][0] == _YOU else verb
    each = [f"{name}{f' {verb}' * (not n)} {size(gain)}" for n, (name, gain) in enumerate(known)]
    return f"{listed(each or [f'nobody {verb}'])}{metric}"


def _protection(setting: Setting, deal: Deal) -> str:
    """The weakest, since that is what a signer must not miss."""
    senders = [part for part in deal.parts if part.sends]
    if _is_bare(deal):
        return "with no guarantee stated"
    if any(part.epsilon is None or part.protects == "none" for part in senders):
        return "but data is handed over without a guarantee"
    if setting.is_summed and len(senders) > 1:
        return "in a simulated secure sum that protects each person only if at most half collude"
    if not (units := sorted({part.protects or "" for part in senders} - {"user"})):
        return "with each person protected" + " except in shared gains" * setting.has_shared_gains
    protected = listed([_IN_PART.get(unit, "values") for unit in units])
    return f"but only {protected} are protected, so people can still be recognised"


def _is_bare(deal: Deal) -> bool:
    return all(part.guarantee is None for part in deal.parts)
