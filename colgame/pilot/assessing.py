"""What a partner's release is worth, on the site's own held-out rows."""

from typing import Any

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.progress import stage
from colgame.data.checks.agreement import Agreement, Tallies, agreement, tally
from colgame.data.trial import joined
from colgame.evaluation.metrics import Scores
from colgame.evaluation.user_groups import paired_gain
from colgame.pilot.card import Card
from colgame.pilot.gains import Answer, Assessment, DeclaredWeights, GainAt
from colgame.pilot.likeness import mismatches, unmatched, weighted_agreement
from colgame.pilot.part import Received, sums_of
from colgame.pilot.projection import whole_curve
from colgame.pilot.site import Site
from colgame.pilot.site_data import SiteData, Split, check_held_out, split_of
from colgame.pilot.training import SiteTraining, site_training
from colgame.privacy.noise import paired_noise
from colgame.privacy.release import Release
from colgame.recsys.learner import Model, Releases
from colgame.recsys.trainer import Receiver

EPSILONS = (0.5, 1.0, 2.0, 3.0, 5.0, 7.0, 10.0, 20.0, 50.0)
NEGLIGIBLE = {"user": 0.005, "value": 0.0005}  # a gain that is not worth a deal, by protection
_MOST_LOWER = 5
_MOST_TURNS, _ROWS_TO_TRAIN_ON = 3, 500_000
_LEAST_ABOVE_OVERHEAD = 0.15


def assess(
    site: Site, data: SiteData, received: Received, weights: DeclaredWeights, release_hash: str
) -> Assessment:
    """The gain from using the release, even where the receiver would do better without it."""
    own = site.own_card()
    # Gains on ratings are slight, so a small site holds out other rows in turn to see them.
    affordable = max(1, _ROWS_TO_TRAIN_ON // len(data.rows))
    turns = min(affordable, _MOST_TURNS) if own.scale else 1
    splits = [split_of(data, site.secret, turn) for turn in range(turns)]
    check_held_out(rows := splits[0], flag("site"))
    training, last = site_training(data, own, [received]), received.last
    [release], epsilons = training.releases.values(), _levels(received)
    lower = [epsilon for epsilon in epsilons if epsilon < last.epsilon]
    noises = paired_noise(training.trainer.setup.stream("lower epsilons", last.number))
    with stage("Measuring the gain", len(lower) + 2) as advance:
        scorer = _Scorer(training, splits)
        advance(1)
        measured = []
        for epsilon in lower:
            weaker = own.mechanism.weakened(release, received.level(epsilon), next(noises))
            measured.append(scorer.gain(weaker, epsilon, last.share))
            advance(1)
        measured.append(scorer.gain(release, last.epsilon, last.share))
    findings = mismatches(_agreement(data, own, received, release), own.name, received.card.name)
    findings += unmatched(data.shareable, last.item_ids, received.card.name, "warning")
    higher = [epsilon for epsilon in epsilons if epsilon > last.epsilon]
    answer = Answer(
        number=last.number,
        release=release_hash,
        useful=_is_useful(measured[-1], NEGLIGIBLE[own.protect], findings),
        gain=measured[-1],
        curve=whole_curve(measured, higher, received, data, rows, own),
        reach=site.ledger.reach(received.card.key),
        weights=weights,
    )
    return Assessment(
        exact=answer,
        measured=measured,
        alone=training.trainer.metric.summary(scorer.alone.values),
        users=len(np.unique(scorer.alone.users)),
        findings=findings,
    )


class _Scorer:
    """Measures gains. A learner that tunes nothing is tested on validation rows too."""

    def __init__(self, training: SiteTraining, splits: list[Split]) -> None:
        self._training, self._metric = training, training.trainer.metric
        validates = not training.trainer.learner.infers_settings
        self._turns = [
            (
                training.receiver(training.held_out(rows.validation, rows.training)),
                training.held_out(rows.test, rows.training, rows.validation)
                if validates
                else training.held_out(joined([rows.validation, rows.test]), rows.training),
            )
            for rows in splits
        ]
        self.alone = self._scores({})
        if not self.alone.values.any():
            raise ColgameError(
                f"{flag('site')}: too little data: {self._metric.label} is 0 on the held-out rows. "
                "Open the site on more data."
            )

    def gain(self, release: Release[Any], epsilon: float, share: float) -> GainAt:
        found = paired_gain(self._metric, self.alone, self._scores({1: release}))
        return GainAt(epsilon, share, found.mean, found.low, found.high)

    def _model(self, receiver: Receiver, releases: Releases) -> Model:
        trainer = self._training.trainer
        return (trainer.take(receiver, releases) if releases else trainer.alone(receiver)).model

    def _scores(self, releases: Releases) -> Scores:
        parts = []
        for receiver, test in self._turns:
            if (part := self._metric.scores(self._model(receiver, releases), test)) is None:
                raise ColgameError(
                    "The learner diverged on it. Ask your partner which version of colgame made it."
                )
            parts.append(part)
        return Scores(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.users for part in parts]),
        )


def _levels(received: Received) -> list[float]:
    """A few below the release's epsilon, that one, and those above it up to the sender's cap."""
    sent, cap = received.last.epsilon, received.card.max_epsilon
    lower = [one for one in EPSILONS if received.overhead + _LEAST_ABOVE_OVERHEAD < one < sent]
    lower = lower[-_MOST_LOWER:] or [round((received.overhead + sent) / 2, 3)]
    higher = [one for one in (*EPSILONS, cap) if sent < one <= cap]
    return sorted({one for one in (*lower, sent, *higher) if one > received.overhead})


def _is_useful(gain: GainAt, negligible: float, mismatches: list[Finding]) -> bool | None:
    """A one-sided test at 2.5%. None where the interval holds both no gain and a worthwhile one."""
    if gain.low > 0:
        return True
    is_junk = any(one.severity == "serious" for one in mismatches)
    return False if gain.high < negligible or is_junk else None


def _agreement(data: SiteData, own: Card, received: Received, release: Release[Any]) -> Agreement:
    if own.scale:
        both, size = (data.rows, release.payload.rows), release.catalogue.item_count
        return agreement(*(tally(rows.items, rows.values, size) for rows in both))
    ids, sums = data.shareable, sums_of(received.last)
    theirs = Tallies(sums.counts.astype(float), count_noise=sums.count_deviation)
    rows = data.renumbered(data.rows, ids)
    return weighted_agreement(rows, ids, None, received.last.item_ids, theirs)
