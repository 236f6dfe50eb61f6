"""What a partner's release is worth, on the site's own held-out rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.progress import stage
from colgame.data.checks.agreement import Agreement, Tallies, agreement, tally
from colgame.evaluation.metrics import Scores
from colgame.evaluation.selection import best
from colgame.evaluation.user_groups import paired_gain
from colgame.pilot.card import Card
from colgame.pilot.delivery import Delivery, at_lower_epsilon
from colgame.pilot.gains import GainAt
from colgame.pilot.holdings import Divided, Holdings
from colgame.pilot.likeness import mismatches, weighted_agreement
from colgame.pilot.part import sums_of
from colgame.pilot.projection import halves_by_curve, halves_by_size, projected
from colgame.pilot.training import SiteTraining, check_held_out, site_training
from colgame.pilot.widening import widening
from colgame.privacy.noise import paired_noise
from colgame.privacy.release import Release

EPSILONS = (0.5, 1.0, 2.0, 3.0, 5.0, 7.0, 10.0, 20.0, 50.0)
NEGLIGIBLE = {"user": 0.005, "value": 0.0005}  # a gain that is not worth a deal, by protection
_MOST_LOWER = 5
_LEAST_ABOVE_OVERHEAD = 0.15


@dataclass(frozen=True, eq=False)
class Appraisal:
    """The fields of ``Assessment`` that take training."""

    measured: list[GainAt]
    curve: list[GainAt]
    useful: bool | None
    alone: float
    users: int
    findings: list[Finding]


def appraise(holdings: Holdings, rows: Divided, own: Card, delivery: Delivery) -> Appraisal:
    """The gain is that of the best way to use the release, even where alone would be better.

    A receiver that may fall back on its own model shows small gains from junk too.
    """
    check_held_out(rows)
    training, last = site_training(holdings, own, [delivery]), delivery.last
    [release], epsilons = training.releases.values(), _levels(delivery)
    lower = [epsilon for epsilon in epsilons if epsilon < last.epsilon]
    noises = paired_noise(training.trainer.setup.stream("lower epsilons", last.number))
    with stage("Measuring the gain", len(lower) + 2) as advance:
        scorer = _Scorer(training, rows)
        advance(1)
        measured = []
        for epsilon in lower:
            weaker = at_lower_epsilon(release, delivery, epsilon, next(noises))
            measured.append(scorer.gain(weaker, epsilon, last.share))
            advance(1)
        measured.append(scorer.gain(release, last.epsilon, last.share))
    findings = mismatches(
        _agreement(holdings, own, delivery, release), own.name, delivery.card.name
    )
    width = (lambda _: 1.0) if own.scale else widening(holdings, rows, own, delivery)
    higher = {epsilon: width(epsilon) for epsilon in epsilons if epsilon > last.epsilon}
    return Appraisal(
        measured=measured,
        curve=_curve(measured, delivery, release, len(rows.training), higher),
        useful=_is_useful(measured[-1], NEGLIGIBLE[own.protect], findings),
        alone=training.trainer.metric.summary(scorer.alone.values),
        users=len(np.unique(scorer.alone.users)),
        findings=findings,
    )


class _Scorer:
    def __init__(self, training: SiteTraining, rows: Divided) -> None:
        self._training, self._metric = training, training.trainer.metric
        self._receiver = training.receiver(training.held_out(rows.validation, rows.training))
        self._test = training.held_out(rows.test, rows.training, rows.validation)
        self.alone = self._scores(next(training.fit([self._receiver.recipe({})])))

    def gain(self, release: Release[Any], epsilon: float, share: float) -> GainAt:
        readings = self._training.trainer.learner.readings(self._receiver.recipe({1: release}))
        model = best(self._metric, self._training.fit(readings), [self._receiver.validation])
        found = paired_gain(self._metric, self.alone, self._scores(model))
        return GainAt(epsilon, share, found.mean, found.low, found.high)

    def _scores(self, model: object) -> Scores:
        if (scores := self._metric.scores(model, self._test)) is None:
            raise ColgameError(
                "The learner diverged on this release, so there is no gain to report. Nothing was "
                "recorded. Ask your partner which version of colgame made it."
            )
        if not scores.values.any():
            raise ColgameError(
                f"--site: too little data: {self._metric.label} is 0 on the held-out rows, so no "
                "gain can be measured. Open the site on more data."
            )
        return scores


def _levels(delivery: Delivery) -> list[float]:
    """A few below the release's epsilon, that one, and those above it up to the sender's cap."""
    sent, cap = delivery.last.epsilon, delivery.card.max_epsilon
    lower = [one for one in EPSILONS if delivery.overhead + _LEAST_ABOVE_OVERHEAD < one < sent]
    lower = lower[-_MOST_LOWER:] or [round((delivery.overhead + sent) / 2, 3)]
    higher = [one for one in (*EPSILONS, cap) if sent < one <= cap]
    return sorted({one for one in (*lower, sent, *higher) if one > delivery.overhead})


def _curve(
    measured: list[GainAt],
    delivery: Delivery,
    release: Release[Any],
    own_rows: int,
    widths: dict[float, float],
) -> list[GainAt]:
    """At each epsilon, for all of the sender's users: measured if possible, else projected."""
    *lower, gain = measured
    if delivery.last.responses:
        halves = halves_by_size(own_rows, max(1, len(release.payload.rows)))
    else:
        halves = halves_by_curve(gain, [(delivery.strength(one.epsilon), one) for one in lower])
    whole = [
        one if one.share == 1 else projected(one, one.epsilon, 1 / one.share, halves)
        for one in measured
    ]
    return whole + [
        projected(gain, epsilon, delivery.strength(epsilon) / gain.share, halves, width)
        for epsilon, width in widths.items()
    ]


def _is_useful(gain: GainAt, negligible: float, mismatches: list[Finding]) -> bool | None:
    """A one-sided test at 2.5%. None where the interval holds both no gain and a worthwhile one."""
    if gain.low > 0:
        return True
    is_junk = any(one.severity == "serious" for one in mismatches)
    return False if gain.high < negligible or is_junk else None


def _agreement(
    holdings: Holdings, own: Card, delivery: Delivery, release: Release[Any]
) -> Agreement:
    if own.scale:
        both, size = (holdings.rows, release.payload.rows), release.catalogue.item_count
        return agreement(*(tally(rows.items, rows.values, size) for rows in both))
    ids, sums = holdings.shareable, sums_of(delivery.last)
    theirs = Tallies(sums.counts.astype(float), count_noise=sums.count_deviation)
    rows = holdings.renumbered(holdings.rows, ids)
    return weighted_agreement(rows, ids, None, delivery.last.item_ids, theirs)
