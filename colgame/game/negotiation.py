"""The one rule by which a deal is advised, priced, or refused.

1. A deal counts only if all that is sent clearly helps somebody else.
2. Its *surplus* is the sum of the parties' utilities at the low ends of their 95% intervals. If no
   deal has one, the verdict is "unsure" where some deal pays on average, and else "alone".
3. Nobody pays if some deal leaves every party sure to gain, is not lopsided, and is worth on
   average as much as the largest surplus. Of those, the one with the largest product of
   utilities is taken (Nash, Econometrica 18, 1950).
4. Otherwise the deal with the largest surplus is taken, and a payment splits that equally. Among
   more than two parties nobody pays, and the largest surplus of step 3 is taken.
5. The best of many noisy deals looks too good. Where it was measured again, the same rule judges
   and prices the new figures. It is withheld if it does not pay against a better model alone.

A price that a party named is its utility, and a deal at just that price still suits it.
A bare table of gains names no guarantee, so it gets the answer of the paper's game.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.findings import Finding, is_undermined
from colgame.common.intervals import NORMAL_QUANTILE, Estimate
from colgame.curves.gains import Gains
from colgame.game.break_even import break_even
from colgame.game.deals import (
    Deal,
    cautious,
    deal_at,
    deals_in,
    ends_of,
    is_within,
    with_gains,
    worth_at,
)
from colgame.game.decision import VERDICTS, Decision, NetValue, Payment, Reason, Setting
from colgame.game.limits import limits_for
from colgame.game.payoffs import ROUNDING, TIE, Game, game_of
from colgame.game.resampling import Errors
from colgame.game.rules import NO_CELL, play, value_at
from colgame.game.terms import Terms

REASONS = tuple(VERDICTS)
_CODE = {reason: code for code, reason in enumerate(REASONS)}
_NO_HELP = ("no-clear-gain", "control-gains")  # codes of a control's findings
_LOPSIDED = 0.1  # one party's mean utility, as a share of what another is sure of


@dataclass(frozen=True, eq=False)
class Rulings:
    """For each set of privacy weights, a position in ``REASONS`` and one among the deals, or -1."""

    reasons: Ints
    deals: Ints

    def are(self, verdict: str) -> Mask:
        return np.isin(self.reasons, [_CODE[one] for one in REASONS if VERDICTS[one] == verdict])

    def changed(self, where: Mask, reason: Reason) -> "Rulings":
        return replace(self, reasons=np.where(where, _CODE[reason], self.reasons))


@dataclass(frozen=True, eq=False)
class Negotiation:
    """All that a decision rests on, apart from the privacy weights.

    Attributes:
        deals: Those within the limits.
        fresh: Some of them, with gains from repeats that had no part in choosing them.
        strong: Some of them, with what they gain over a better model alone.
        games: The paper's game on each measurement that a deal may name as its source.
        has_failed: Whether a deal lost its gain when it was measured again. No other is then
            advised on the first figures.
        is_fresh_later: Whether ``fresh`` is from later windows, which then also judge a deal that
            was within noise at first.
        fresh_ceiling: The unprotected gains in those later windows.
        errors: If given, ``rulings`` takes weights as [resample, set, party], and judges each
            resample's gains.
    """

    setting: Setting
    deals: Sequence[Deal]
    fresh: Sequence[Deal] = ()
    strong: Sequence[Deal] = ()
    games: Sequence[Game] = ()
    has_failed: bool = False
    is_fresh_later: bool = False
    fresh_ceiling: Sequence[Estimate] | None = None
    errors: Errors | None = None

    def decide(self, privacy_weights: Sequence[float]) -> Decision:
        return self.decisions([privacy_weights])[0]

    def decisions(self, privacy_weights: ArrayLike) -> list[Decision]:
        """One for each row of weights."""
        weights = np.asarray(privacy_weights, dtype=float)
        found = self.rulings(weights)
        return [
            Decision(REASONS[code], self.setting)
            if position == NO_CELL
            else _priced(REASONS[code], self.setting, self.deal(position), own)
            for code, position, own in zip(
                found.reasons.tolist(), found.deals.tolist(), weights.tolist(), strict=True
            )
        ]

    def measured_again(
        self, source: int, levels: Sequence[float], gains: Sequence[Estimate | None]
    ) -> list[Deal]:
        """The deal at these levels with other gains, and the one-way deals that lie within it."""
        return [
            with_gains(deal, gains, self.games[source].terms)
            for deal in self.deals
            if deal.source == source and is_within(deal.levels, levels)
        ]

    def rulings(self, privacy_weights: ArrayLike) -> Rulings:
        """At many sets of weights at once, with the party on the last axis."""
        found = self._judged(np.asarray(privacy_weights, dtype=float))
        return found.changed(np.array(True), self.setting.veto) if self.setting.veto else found

    def deal(self, position: int) -> Deal:
        first = len(self.deals)
        return self.deals[position] if position < first else self.fresh[position - first]

    def ceiling_beside(self, deal: Deal) -> Sequence[Estimate | None]:
        """The unprotected gains in the period of this deal's gains."""
        later = self.fresh_ceiling if deal in self.fresh else None
        return later or self.setting.ceiling or ()

    def break_even(self, given: Sequence[float], party: int | None = None) -> float | None:
        """The highest privacy weight, of one party or of all, at which a deal is advised."""
        moving = np.array([party in (None, n) for n in range(len(given))])
        others = np.where(moving, 0.0, given)
        table = _DealArrays([*self.deals, *self.fresh])
        if not table.deals:
            return None
        surplus, cost = table.utilities(others)[1].sum(axis=-1), table.exposures @ moving
        ends = np.divide(surplus, cost, out=np.full_like(surplus, np.inf), where=cost > 0)
        ends = np.unique(ends[surplus > 0])
        just_below = np.minimum(ends, 1e100)[:, None] * (1 - 1e-6)
        advised = ends[self.rulings(others + moving * just_below).are("collaborate")]
        return float(advised.max()) if advised.size else None

    def reach(self, given: Sequence[float], party: int | None = None) -> float:
        """A weight a little past the given ones and the last at which a deal is advised."""
        own = given if party is None else [given[party]]
        ends = [self.break_even(given, whose) or 0.0 for whose in {party, None}]
        return 1.2 * max(filter(math.isfinite, [*own, *ends])) or 1.0

    @cached_property
    def _tables(self) -> tuple["_DealArrays", ...]:
        again = (_DealArrays(one, self.errors, again=True) for one in (self.fresh, self.strong))
        return _DealArrays(self.deals, self.errors), *again

    def _judged(self, weights: Floats) -> Rulings:
        first, fresh, strong = self._tables
        found = first.judge(weights)
        if self.has_failed:
            is_unchecked = found.are("collaborate") & ~self._is_among(found, fresh.deals)
            found = found.changed(is_unchecked, "others-failed")
        if fresh.deals:
            is_open = (found.reasons == _CODE["within-noise"]) & self.is_fresh_later
            is_checked = self._is_among(found.changed(is_open, "pays"), fresh.deals)
            again = fresh.judge(weights)
            again = again.changed(again.are("alone"), "not-confirmed")
            found = Rulings(
                np.where(is_checked, again.reasons, found.reasons),
                np.where(is_checked, len(self.deals) + again.deals, found.deals),
            )
        if strong.deals:
            fails = self._is_among(found, strong.deals) & strong.judge(weights).are("alone")
            found = found.changed(fails, "better-model")
        return found

    def _is_among(self, found: Rulings, deals: Sequence[Deal]) -> Mask:
        """Where the advised deal is one of these, whatever its gains."""
        keys = {(one.source, one.levels) for one in deals}
        known = np.array(
            [(one.source, one.levels) in keys for one in (*self.deals, *self.fresh)] + [False]
        )
        return found.are("collaborate") & known[found.deals]


@dataclass(frozen=True, eq=False)
class _DealArrays:
    """Deals as arrays, indexed [deal, party]. With ``errors``, [resample, 1] come before that.

    Attributes:
        again: Whether their gains were measured again, and so have errors of their own.
    """

    deals: Sequence[Deal]
    errors: Errors | None = None
    again: bool = False

    @cached_property
    def exposures(self) -> Floats:
        return np.array([[part.exposure for part in one.parts] for one in self.deals])

    @cached_property
    def _shifts(self) -> list[Floats | None]:
        return [
            self.errors.of(one, again=self.again) if self.errors else None for one in self.deals
        ]

    def _helps(self, *, clearly: bool) -> Mask:
        each = zip(self.deals, self._shifts, strict=True)
        return np.stack([one.helps(clearly=clearly, errors=shift) for one, shift in each], axis=-1)

    @cached_property
    def _worths(self) -> Floats:
        if self.errors:
            terms, shifts = self.errors.games[0].terms, np.stack(self._shifts, axis=-2)  # type: ignore[arg-type]
            measured = np.array([[ends_of(part.gain) for part in one.parts] for one in self.deals])
            gains = np.moveaxis(measured, -1, 0)[:, None, None] + shifts
            both = (worth_at(terms, n, gains[:2, ..., n], gains[::2, ..., 1 - n]) for n in (0, 1))
            return np.stack([*both], axis=-1)
        worths = [[part.worth for part in one.parts] for one in self.deals]
        return np.array([[[*map(end, each)] for each in worths] for end in (_mean, cautious)])

    def utilities(self, weights: Floats) -> tuple[Floats, Floats]:
        """On average and at the low ends, as [..., deal, party]."""
        costs = weights[..., None, :] * self.exposures
        return self._worths[0] - costs, self._worths[1] - costs

    def judge(self, weights: Floats) -> Rulings:
        """Steps 1 to 4."""
        if not self.deals:
            shape = weights.shape[:-1]
            return Rulings(np.full(shape, _CODE["nothing-allowed"]), np.full(shape, NO_CELL))
        means, lows = self.utilities(weights)
        tie = TIE * float(np.abs(self._worths).max())
        total, surplus = means.sum(axis=-1), lows.sum(axis=-1)
        members = np.array([[part.takes_part for part in one.parts] for one in self.deals])
        helps, clearly = self._helps(clearly=False), self._helps(clearly=True)
        least = np.where([one.has_offers for one in self.deals], np.nextafter(0, -1), tie)
        sure, likely = clearly & (surplus > least), helps & (total > tie)
        unpaid = sure & (lows > least[:, None]).all(axis=-1, where=members)
        merit = lows.prod(axis=-1)
        if members.shape[1] == 2:
            unpaid &= means.min(axis=-1) >= _LOPSIDED * lows.max(axis=-1)
            unpaid &= total + tie >= surplus.max(axis=-1, where=sure, initial=0, keepdims=True)
        else:  # among more, payments are a matter of Shapley values and the core
            likely &= (means > tie).all(axis=-1, where=members)
            sure, merit = unpaid, surplus
        steps: dict[Reason, tuple[Mask, Floats]] = {
            "pays": (unpaid, merit),
            "pays-with-payment": (sure, surplus),
            "within-noise": (likely, total),
            "one-sided": (total > tie, total),
            "nothing-pays": (np.ones_like(sure), self._worths[0].sum(axis=-1)),
        }
        applies = [among.any(axis=-1) for among, _ in steps.values()]
        best = [np.where(among, score, -np.inf).argmax(axis=-1) for among, score in steps.values()]
        return Rulings(np.select(applies, [_CODE[one] for one in steps]), np.select(applies, best))


@dataclass(frozen=True, eq=False, kw_only=True)
class _AsGiven(Negotiation):
    """A bare table. Its deals are the game's cells, and there are no payments."""

    gains: Gains

    def deal(self, position: int) -> Deal:
        return deal_at(self.gains, self.games[0], divmod(position, len(self.gains.levels[1])))

    def break_even(self, given: Sequence[float], party: int | None = None) -> float | None:
        game = self.games[0]
        found = break_even(game, party)
        return max((high for _, high in (*found.deal, *found.contract)), default=None)

    def _judged(self, weights: Floats) -> Rulings:
        game, gains = self.games[0], self.gains
        lows = np.where(np.isnan(gains.lows), gains.means, gains.lows)
        if self.errors:
            game = game.with_gains(self.errors.gains[0])
            lows = game.gains + (lows - gains.means)[:, None, None]
        each = [weights[..., party, None, None] for party in (0, 1)]
        cells = play(game, [game.utility(party, each[party]) for party in (0, 1)]).recommended
        worst = game.with_gains(lows)
        is_sure = value_at(worst.gains.min(axis=0), cells) >= -ROUNDING
        for party in (0, 1):
            utility = worst.utility(party, each[party])
            is_sure &= value_at(utility + game.tolerance(party, utility), cells) >= 0
        found = Rulings(np.where(is_sure, _CODE["pays"], _CODE["within-noise"]), cells)
        return found.changed(cells == NO_CELL, "nothing-pays")


def decide(gains: Gains, terms: Terms) -> Decision:
    """The decision on one measurement."""
    return negotiation_over([gains], terms).decide(terms.privacy_weight)


def negotiation_over(measurements: Sequence[Gains], terms: Terms) -> Negotiation:
    """Over the deals of all these measurements, which have the same parties and metric."""
    first, games = measurements[0], [game_of(one, terms) for one in measurements]
    is_bare = first.guarantees is None
    if is_bare and terms.protect is None:
        terms = replace(terms, protect="none")
    setting = Setting(
        names=first.parties,
        metric=first.metric,
        limits=limits_for(first.feedback, terms),
        ceiling=_ceiling(measurements),
        in_money=terms.in_money,
        currency=terms.currency,
        veto=veto_in([found for one in measurements for found in one.findings]),
        is_estimate=first.is_estimate,
        is_undated=first.is_undated,
        scores=first.scores,
    )
    if is_bare and terms.protect == "none":
        return _AsGiven(setting, (), gains=first, games=games)
    each = (deals_in(one, games[n], setting.limits, n) for n, one in enumerate(measurements))
    return Negotiation(setting, [deal for some in each for deal in some], games=games)


def veto_in(findings: Sequence[Finding]) -> Reason | None:
    if is_undermined(findings):
        return "suspect-data"
    return "partner-adds-nothing" if any(one.code in _NO_HELP for one in findings) else None


def net_value(worth: Estimate, cost: float = 0.0) -> NetValue:
    """With the chance of a loss under a normal error that reaches the interval's low end.

    >>> round(net_value(Estimate(1, 0, 2)).loss_chance, 3)
    0.025
    """
    mean = worth.mean - cost
    if math.isnan(worth.low):
        return NetValue(mean, None, None, None)
    deviation = (worth.mean - worth.low) / NORMAL_QUANTILE
    chance = NormalDist(mean, deviation).cdf(0) if deviation > 0 else float(mean < 0)
    return NetValue(mean, worth.low - cost, worth.high - cost, chance)


def _mean(estimate: Estimate) -> float:
    return estimate.mean


def _ceiling(measurements: Sequence[Gains]) -> tuple[Estimate | None, ...] | None:
    unprotected = [one for one in measurements if not any(own[0] for own in one.levels)]
    best = max(unprotected, key=lambda one: one.means[:, 0, 0].sum(), default=None)
    if best is None:
        return None
    return tuple(best.at(n, (0, 0)) if best.has_task[n] else None for n in (0, 1))


def _priced(reason: Reason, setting: Setting, deal: Deal, weights: Sequence[float]) -> Decision:
    worths = [part.worth for part in deal.parts]
    costs = [weight * part.exposure for weight, part in zip(weights, deal.parts, strict=True)]
    if VERDICTS[reason] != "collaborate":
        ends = np.sum([(one.mean, one.low, one.high) for one in worths], axis=0).tolist()
        fails = net_value(Estimate(*ends), sum(costs)).loss_chance
        is_judged = reason in ("within-noise", "nothing-pays", "not-confirmed")
        return Decision(reason, setting, deal, confidence=fails if is_judged else None)
    payment = _payment(setting, worths, costs) if reason == "pays-with-payment" else None
    if payment:
        costs[payment.payer] += payment.fair
        costs[1 - payment.payer] -= payment.fair
    nets = tuple(map(net_value, worths, costs))
    chances = [one.loss_chance for one in nets if one.loss_chance is not None]
    return Decision(reason, setting, deal, payment, nets, 1 - max(chances) if chances else None)


def _payment(setting: Setting, worths: Sequence[Estimate], costs: Sequence[float]) -> Payment:
    sure = [cautious(worth) - cost for worth, cost in zip(worths, costs, strict=True)]
    payer = int(sure[1] > sure[0])
    low, high, exact = max(0.0, -sure[1 - payer]), sure[payer], (sure[payer] - sure[1 - payer]) / 2
    # The sum that is shown is the sum that is paid. Named prices have no noise to round away.
    rounded = round(exact, 2) if setting.has_offers else float(f"{exact:.3g}")
    fair = rounded if low <= rounded <= high else exact
    amount = fair if setting.in_money else None
    return Payment(payer, low, high, fair, amount, fair / max(worths[payer].mean, high))
