"""Whether equal IDs mean the same thing to two parties.

If they do, what is popular or well rated at one party tends to be so at the other. Each party's
figure for an item is modelled as a true value plus sampling noise of known variance, and the
correlation of the true values is estimated by weighted moments. Noise then widens the error but
does not lower the estimate, so little evidence gives no finding.

Catalogues are often numbered by age or popularity, so that even wrong matches agree somewhat. The
correlation must therefore also hold among items whose IDs are close.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.findings import Finding
from colgame.common.flags import flag

Relation = Literal["related", "unrelated", "opposed", "unknown"]
_Noisy = tuple[Floats, Floats]  # values, and the variance of each one's noise

_FEWEST = 20
_ERRORS = 3.0  # how many standard errors count as evidence
_WEAK = 0.2
_HONEST = 0.7  # what partners with the same IDs reach, however their people differ
_NEIGHBOURS = 8
_ABOVE_NOISE = 4.0  # standard deviations by which a noisy count must exceed 0


@dataclass(frozen=True, eq=False)
class Tallies:
    """One party's figures for each item, in an order that both use, at best that of the IDs.

    Attributes:
        sums: Of the ratings, less any constant; None for events.
        variance: Of single ratings around their item's mean. Too high a value is safe.
        count_noise: The standard deviation of noise added to each count; ``sum_noise`` likewise.
    """

    counts: Floats
    sums: Floats | None = None
    variance: float = 0.0
    count_noise: float = 0.0
    sum_noise: float = 0.0

    def take(self, which: Ints | Mask) -> Self:
        sums = None if self.sums is None else self.sums[which]
        return replace(self, counts=self.counts[which], sums=sums)


@dataclass(frozen=True)
class Correlation:
    """Between two parties' true values. NaN where noise hides all differences between items.

    Attributes:
        is_low: Whether it is clearly below what honest partners reach.
        holds_nearby: Whether they are related among items with close IDs too.
    """

    value: float = math.nan
    relation: Relation = "unknown"
    is_low: bool = False
    holds_nearby: bool = False


_UNKNOWN = Correlation()


@dataclass(frozen=True)
class Agreement:
    """How alike two parties find the ``shared`` items that both have.

    Attributes:
        affinity: Of how often two items have a user in common; known only for whole logs.
    """

    shared: int
    popularity: Correlation
    means: Correlation
    affinity: Correlation = _UNKNOWN

    @property
    def decisive(self) -> Correlation:
        """Popularity decides last, since honest partners may promote different items."""
        if self.means.relation != "unknown":
            return self.means
        if self.affinity.relation == "unrelated" or self.affinity.value > _HONEST:
            return self.affinity
        return self.popularity

    @property
    def relation(self) -> Relation:
        found = self.decisive.relation
        return "unrelated" if found == "opposed" and self.decisive is not self.means else found

    @property
    def evidence(self) -> float:
        """A score that ranks ways to match IDs: 0 unless the parties clearly agree or clash."""
        is_clear = self.relation in ("related", "opposed")
        return self.shared * self.decisive.value**2 if is_clear else 0.0


def tally(items: Ints, values: Floats | None, size: int) -> Tallies:
    """Totals for each of ``size`` items, from rows with distinct (user, item) pairs."""
    counts = np.bincount(items, minlength=size).astype(float)
    if values is None:
        return Tallies(counts)
    centred = values - values.mean(dtype=np.float64)
    sums = np.bincount(items, centred, minlength=size).astype(float)
    within = float(centred @ centred - np.sum(sums**2 / np.maximum(counts, 1)))
    freedom = len(items) - np.count_nonzero(counts)
    variance = max(within, 0.0) / freedom if freedom >= _FEWEST else float(centred.var())
    return Tallies(counts, sums, variance)


def agreement(first: Tallies, second: Tallies) -> Agreement:
    """
    >>> counts = np.arange(1.0, 201)
    >>> agreement(Tallies(counts), Tallies(2 * counts, count_noise=3)).relation
    'related'
    """
    shared = np.logical_and(
        *(one.counts > _ABOVE_NOISE * one.count_noise for one in (first, second))
    )
    first, second = first.take(shared), second.take(shared)
    if len(first.counts) < _FEWEST:
        return Agreement(len(first.counts), Correlation(), Correlation())
    means = Correlation()
    if first.sums is not None and second.sums is not None:
        means = _compared(_means(first, first.sums), _means(second, second.sums))
    popularity = _compared(_popularity(first), _popularity(second))
    return Agreement(len(first.counts), popularity, means)


def mismatch_findings(
    found: Agreement,
    names: tuple[str, str],
    *,
    noun: str = "item",
    remedy: str | None = None,
    turned: str | None = None,
) -> list[Finding]:
    """What to say if two parties' equal IDs seem to mean different things, or a scale is reversed.

    Args:
        remedy: Replaces the advice to give ``--item-map``, for a command that lacks it.
        turned: The ``--scale`` that turns one party's round, where the command takes several.
    """
    code, pair = f"{noun}-mismatch", " and ".join(names)
    shared = f"the {found.shared:,} {noun}s that {pair} share"
    if found.relation == "opposed":
        how = f"Give each party's from worst to best, as in {flag('scale', turned)}."
        message = (
            f"the mean ratings of {shared} are opposed (correlation {found.means.value:.2f}). Is "
            "one scale reversed?"
        )
        return [Finding(code, message, "serious", how if turned else "Turn those ratings round.")]
    usual = "Give both the same IDs."
    if noun == "item":
        usual = f"Match them with {flag('item_map', 'FILE')}."
    if found.relation != "unrelated":
        low = next((one for one in (found.means, found.affinity) if one.is_low), None)
        if low is None or noun != "item":
            return []
        message = (
            f"some equal IDs may mean different items: among {shared}, {_measure(found, low)} "
            f"differs more than tastes explain (correlation {low.value:.2f})."
        )
        return [Finding(code, message, "warning", remedy or usual)]
    message = (
        f"equal IDs seem to mean different {noun}s: among {shared}, "
        f"{_measure(found, found.decisive)} at one says nothing about that at the other "
        f"(correlation {found.decisive.value:.2f})."
    )
    # People of other tastes may still agree on what is popular.
    is_doubtful = found.popularity.holds_nearby and found.popularity.value > _HONEST
    return [Finding(code, message, "warning" if is_doubtful else "serious", remedy or usual)]


def _measure(found: Agreement, which: Correlation) -> str:
    if which is found.affinity:
        return "which ones go together"
    return "the mean rating" if which is found.means else "the popularity"


@dataclass(frozen=True, eq=False)
class _Measured:
    """Centred values, the variance of each, and that of the true values with a lower bound."""

    values: Floats
    variances: Floats
    signal: float
    least_signal: float


def _popularity(one: Tallies) -> _Noisy:
    """The logarithm of a Poisson count has a variance of about 1 / count."""
    return np.log(one.counts), 1 / one.counts + (one.count_noise / one.counts) ** 2


def _means(one: Tallies, sums: Floats) -> _Noisy:
    means = sums / one.counts
    added = (one.sum_noise**2 + (means * one.count_noise) ** 2) / one.counts**2
    return means, one.variance / one.counts + added


def _compared(first: _Noisy, second: _Noisy) -> Correlation:
    overall = _correlation(_measured(*first), _measured(*second))
    nearby = _correlation(*(_measured(*_less_neighbours(*one)) for one in (first, second)))
    if nearby.relation == "unrelated" and overall.relation in ("related", "unknown"):
        return nearby
    return replace(overall, holds_nearby=nearby.relation == "related")


def _less_neighbours(values: Floats, noise: Floats) -> _Noisy:
    """Each value less the weighted mean of a run of items around it."""
    runs = np.arange(len(values)) * (len(values) // _NEIGHBOURS) // len(values)
    weights = 1 / (noise + noise.mean() / 4 + 1e-12)
    weights /= np.bincount(runs, weights)[runs]
    left = noise * (1 - 2 * weights) + np.bincount(runs, weights**2 * noise)[runs]
    return values - np.bincount(runs, weights * values)[runs], left


def _measured(values: Floats, noise: Floats) -> _Measured:
    noise = noise + 1e-12
    signal = float(values.var())
    for _ in range(8):  # the best weights depend on the answer
        weights = 1 / (signal + noise)
        centred = values - np.average(values, weights=weights)
        signal = max(0.0, float(np.average(centred**2 - noise, weights=weights**2)))
    error = _error(centred**2 - noise, weights**2, math.sqrt(2 / np.sum(weights**2)))
    return _Measured(centred, signal + noise, signal, max(0.0, signal - 2 * error))


def _correlation(first: _Measured, second: _Measured) -> Correlation:
    if not first.signal or not second.signal:
        return Correlation()
    weights, products = 1 / (first.variances * second.variances), first.values * second.values
    covariance = float(np.average(products, weights=weights))
    return judged(
        covariance,
        _error(products, weights, 1 / math.sqrt(weights.sum())),
        math.sqrt(first.signal * second.signal),
        math.sqrt(first.least_signal * second.least_signal),
    )


def judged(covariance: float, error: float, signal: float, least: float) -> Correlation:
    """``signal`` is the covariance that full agreement would give, and ``least`` a lower bound."""
    value, reach = float(np.clip(covariance / signal, -1, 1)), _ERRORS * error
    is_low = max(covariance, 0) + reach < _HONEST * least
    if value > _WEAK and covariance > reach:
        return Correlation(value, "related", is_low)
    if value < -2 * _WEAK and covariance < -reach and least:
        return Correlation(value, "opposed")
    if value < _WEAK and is_low:
        return Correlation(value, "unrelated")
    return Correlation(value, is_low=is_low) if least else Correlation()


def _error(terms: Floats, weights: Floats, if_normal: float) -> float:
    """The standard error of a weighted mean: as the terms show it, or ``if_normal`` if larger."""
    deviations = weights * (terms - np.average(terms, weights=weights))
    return max(if_normal, float(np.linalg.norm(deviations) / weights.sum()))
