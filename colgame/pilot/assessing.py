"""What a partner's release is worth, on the site's own held-out rows."""

from collections.abc import Sequence
from dataclasses import astuple
from itertools import chain
from typing import Any

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.intervals import Estimate
from colgame.common.progress import stage
from colgame.data.checks.agreement import Agreement, Tallies, agreement, tally
from colgame.data.forward import WINDOW_SHARE, Window, day_of, has_past, quantiles
from colgame.data.split import split_at
from colgame.data.trial import HeldOut, joined
from colgame.evaluation.metrics import Scores
from colgame.evaluation.user_groups import paired_gain
from colgame.pilot.card import Card
from colgame.pilot.gains import Answer, Assessment, DeclaredWeights, GainAt, PartnerGain
from colgame.pilot.likeness import mismatches, unmatched, weighted_agreement
from colgame.pilot.part import Received, latest_dates, received_by, sums_of
from colgame.pilot.projection import whole_curve
from colgame.pilot.site import Site
from colgame.pilot.site_data import SiteData, check_held_out, data_of, undated_split
from colgame.pilot.training import site_training
from colgame.privacy.noise import paired_noise
from colgame.privacy.release import Release
from colgame.recsys.learner import Model, Releases
from colgame.recsys.popularity import Popularity

EPSILONS = (0.5, 1.0, 2.0, 3.0, 5.0, 7.0, 10.0, 20.0, 50.0)
NEGLIGIBLE = {"user": 0.005, "value": 0.0005}  # a gain that is not worth a deal, by protection
_MOST_LOWER = 5
_MOST_TURNS, _ROWS_TO_TRAIN_ON = 3, 500_000
_LEAST_ABOVE_OVERHEAD = 0.15
_MOST_TESTED, _FEWEST_TESTED = 0.6, 20  # a share of the rows, and a number of them


def assess(
    site: Site, received: Received, weights: DeclaredWeights, release_hash: str
) -> Assessment:
    """The gain from using the release, even where the receiver would do better without it.

    A dated one is tested on the latest rows, so as old as it nearly is when it is served.
    """
    own, data, last = site.own_card(), data_of(site), received.last
    cut = _cut(data, [received])
    if cut is not None and not _can_test(data, cut):
        raise ColgameError(
            f"Too little of your log comes after {day_of(cut - 1)} to test the release on. Your "
            "lists use it if it helps, and pilot refresh measures it once you have newer data."
        )
    bench, epsilons = _Bench(site, data, [received], cut), _levels(received)
    [release] = bench.training.releases.values()
    levels = [epsilon for epsilon in epsilons if epsilon <= last.epsilon]
    noises = paired_noise(bench.training.trainer.setup.stream("lower epsilons", last.number))
    weaker = [own.mechanism.weakened(release, received.level(e), next(noises)) for e in levels[:-1]]
    alone, *together = bench.scores([{}, *({1: one} for one in (*weaker, release))])
    measured = [
        GainAt(epsilon, last.share, *astuple(bench.gain(alone, scores)))
        for epsilon, scores in zip(levels, together, strict=True)
    ]
    findings = mismatches(_agreement(data, own, received, release), own.name, received.card.name)
    findings += unmatched(data.shareable, last.item_ids, received.card.name, "warning")
    if data.is_dated and not all(one.sums and one.sums.dates for one in received.draws):
        message = (
            "the release has no date. If it covers the time that is tested, the gain is too high."
        )
        findings.append(Finding("undated", message, "warning"))
    answer = Answer(
        number=last.number,
        release=release_hash,
        useful=_is_useful(measured[-1], NEGLIGIBLE[own.protect], findings),
        gain=measured[-1],
        curve=whole_curve(measured, epsilons[len(levels) :], received, data, bench.splits[0], own),
        reach=site.ledger.reach(received.card.key),
        weights=weights,
    )
    others = [one for one in received_by(site) if one.card.key != received.card.key]
    summary = bench.training.trainer.metric.summary
    return Assessment(
        exact=answer,
        measured=measured,
        alone=summary(alone.values),
        users=len(np.unique(alone.users)),
        findings=findings,
        bestsellers=None if own.scale else bench.bestsellers(),
        together=summary(together[-1].values),
        holdout=data.holdout,
        since=None if cut is None else day_of(cut),
        partners=contributions(site, [received, *others]) if others else [],
        fresh=None if cut is None else _when_fresh(site, data, received, cut),
    )


def _when_fresh(site: Site, data: SiteData, received: Received, tested: int) -> Estimate | None:
    """The gain on all that followed a release which stops before the rows that were ``tested``."""
    if (cut := _cut(data, [received], _MOST_TESTED)) in (None, tested):
        return None
    bench = _Bench(site, data, [received], cut)
    alone, together = bench.scores([{}, bench.training.releases], "Measuring its gain when new")
    return bench.gain(alone, together) if alone.values.any() else None


def contributions(site: Site, received: Sequence[Received]) -> list[PartnerGain]:
    """What each partner's release gains."""
    data, found = data_of(site), {one.card.name: PartnerGain(one.card.name) for one in received}
    cuts = (_cut(data, [one]) for one in received)
    tested = [
        one for one, cut in zip(received, cuts, strict=True) if not cut or _can_test(data, cut)
    ]
    if not tested:
        return [*found.values()]
    bench = _Bench(site, data, tested, _cut(data, tested))
    releases, scores = bench.training.releases, dict[frozenset[int], Scores]()

    def gains(given: set[int]) -> list[Estimate]:
        """Of each release, over a model with the others of those that are ``given``."""
        pairs = [(frozenset(given - {n}), frozenset(given | {n})) for n in releases]
        new = [one for one in dict.fromkeys(chain(*pairs)) if one not in scores]
        cases = [{n: releases[n] for n in sorted(one)} for one in new]
        scores.update(zip(new, bench.scores(cases) if new else [], strict=True))
        return [bench.gain(scores[without], scores[with_it]) for without, with_it in pairs]

    singly = gains(set())
    helping = {party for party, gain in zip(releases, singly, strict=True) if gain.low > 0}
    for one, gain, added in zip(tested, singly, gains(helping), strict=True):
        found[one.card.name] = PartnerGain(one.card.name, gain, added)
    return [*found.values()]


def _cut(
    data: SiteData, received: Sequence[Received], most_tested: float = WINDOW_SHARE
) -> int | None:
    """Where the last release stops. After an old or undated one, only the last rows are tested."""
    if not data.is_dated:
        return None
    shares = [1 - most_tested, 1 - WINDOW_SHARE]
    earliest, usual = quantiles(data.rows.users, data.rows.dates, shares).tolist()
    dates = latest_dates(draw for one in received for draw in one.draws)
    return dates.calendar.cut if dates and dates.calendar.cut >= earliest else int(usual)


def _can_test(data: SiteData, cut: int) -> bool:
    users, times = data.rows.users, data.rows.dates
    return bool(np.sum((times >= cut) & has_past(users, times, cut)) >= _FEWEST_TESTED)


class _Bench:
    """Scores models on held-out rows: also on validation rows, if the learner tunes nothing."""

    def __init__(
        self, site: Site, data: SiteData, received: Sequence[Received], cut: int | None
    ) -> None:
        own = site.own_card()
        if cut is None:
            # Gains on ratings are slight, so a small site holds out other rows in turn to see them.
            affordable = max(1, _ROWS_TO_TRAIN_ON // len(data.rows))
            turns = min(affordable, _MOST_TURNS) if own.scale else 1
            self.splits = [undated_split(data, site.secret, turn) for turn in range(turns)]
            check_held_out(self.splits[0], flag("site"))
        else:
            window = Window(cut, int(data.rows.dates.max()) + 1)
            self.splits = [split_at(data.rows, window, data.history)]
        self.training = training = site_training(data, own, received, cut)
        self._metric = training.trainer.metric
        validates = not training.trainer.learner.infers_settings
        self._turns = [
            (
                training.receiver(training.held_out(rows.validation, rows.training)),
                training.held_out(rows.test, rows.training, rows.validation)
                if validates
                else training.held_out(joined([rows.validation, rows.test]), rows.training),
            )
            for rows in self.splits
        ]

    def scores(self, cases: Sequence[Releases], label: str = "Measuring the gain") -> list[Scores]:
        """For each set of releases, over all turns."""
        parts: list[list[Scores]] = [[] for _ in cases]
        with stage(label, len(cases) * len(self._turns)) as advance:
            for receiver, test in self._turns:
                for found, model in zip(parts, self.training.models(receiver, cases), strict=True):
                    found.append(self._scores(model, test))
                    advance(1)
        return [
            Scores(np.concatenate([s.values for s in one]), np.concatenate([s.users for s in one]))
            for one in parts
        ]

    def gain(self, before: Scores, after: Scores) -> Estimate:
        if not before.values.any():
            raise ColgameError(
                f"{flag('site')}: too little data: {self._metric.label} is 0 on the held-out rows. "
                "Refresh the site on more data."
            )
        return paired_gain(self._metric, before, after)

    def bestsellers(self) -> float:
        [(receiver, test)] = self._turns
        model = Popularity().fit(receiver.recipe({}), self.training.trainer.setup)
        return self._metric.summary(self._scores(model, test).values)

    def _scores(self, model: Model, test: HeldOut) -> Scores:
        if (found := self._metric.scores(model, test)) is None:
            raise ColgameError(
                "The learner diverged on it. Ask your partner which version of colgame made it."
            )
        return found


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
    ids, sums = data.shareable, sums_of(draw := received.draws[-1])
    theirs = Tallies(sums.counts.astype(float), count_noise=sums.count_deviation)
    rows = data.renumbered(data.rows, ids)
    return weighted_agreement(rows, ids, None, draw.item_ids, theirs)
