"""How sure the answer is: draw the gains' errors anew, and solve again.

This is the bootstrap for empirical games of Wiedenbeck, Cassell and Wellman (AAMAS 2014). All
cells move together in each draw, since they share their users, their split and their noise.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.common.intervals import CONFIDENCE, NORMAL_QUANTILE, Estimate, reaches, t_quantile
from colgame.common.streams import stream
from colgame.curves.result import Curves
from colgame.game.deals import NO_GAIN, Deal
from colgame.game.payoffs import ROUNDING, Game
from colgame.game.rules import (
    ALONE,
    NO_CELL,
    RECOMMENDATIONS,
    Play,
    Recommendation,
    play,
    price_at,
    value_at,
)

RESAMPLES = 1000
CURVE_RESAMPLES = 200  # of those, for a curve over many weights
MOST_CELLS = 300 * 300
_CELLS_AT_ONCE = 2**19  # over all the resamples of a batch
_MORE_REPEATS = (2, 4, 8, 16)  # multiples of the present number that may be suggested
# What every command takes, and what those on ratings do. Beyond the first, only luck is left.
_MOST_ANYWHERE, _MOST_ON_RATINGS = 50, 200


@dataclass(frozen=True)
class Stability:
    """How the answer fares when the gains' errors are drawn anew and the game is solved again.

    Attributes:
        shares: The share of resamples that end in each recommendation.
        levels_confidence: The share with the same recommendation at the same levels.
        within_noise: Whether the recommendation stands in under 95% of resamples, or the
            intervals leave open whether taking part pays.
        together_is_sure: Whether taking part clearly pays, so that any doubt is only about
            whether a contract is needed.
        suggested_repeats: How many repeats to measure; None unless within noise, or where
            the sampling error shows that no number would help.
        settles: Whether that many would settle it if the means stayed as they are. If not, it
            is a near tie, or the doubt is the luck of the sample or the estimator's own error.
    """

    resamples: int
    shares: dict[Recommendation, float]
    levels_confidence: float
    within_noise: bool
    together_is_sure: bool
    suggested_repeats: int | None
    settles: bool


@dataclass(frozen=True, eq=False)
class Resampled:
    """What the resamples say.

    Attributes:
        games: The resamples, a batch at a time, drawn anew on each pass.
        regret_bounds: For each cell, a 95% upper bound on its regret.
        prices: The Price of Privacy of each one in which it is defined.
    """

    games: Iterable[Game]
    stability: Stability
    regret_bounds: Floats
    prices: Floats


@dataclass(frozen=True, eq=False)
class _ResampledGames:
    """The same draws of the mean gains, [party, resample, ...], for any number of repeats.

    They come in batches, so that memory does not grow with the number of levels.
    """

    curves: Curves
    game: Game
    seed: int

    def __iter__(self) -> Iterator[Game]:
        return self.batches(self.curves.repeats, cautious=True)

    def batches(self, repeats: int, *, cautious: bool = False) -> Iterator[Game]:
        """The spread is itself estimated, so ``cautious`` draws take Student's wider reach.

        Those with a sampling error always do.
        """
        curves, (weights, bias) = self.curves, self._drawn
        if curves.sampling_error is not None:
            sources = reaches(curves.repeat_gains, curves.sampling_error, repeats) / NORMAL_QUANTILE
        else:
            # Resampled means vary less than real ones do, by a factor that this stretch undoes.
            stretch = curves.repeats / math.sqrt((curves.repeats - 1) * repeats)
            stretch *= t_quantile(repeats) / NORMAL_QUANTILE if cautious else 1
            sources = (curves.repeat_gains - curves.gains) * stretch
        size = max(1, _CELLS_AT_ONCE // curves.gains[0].size)
        for start in range(0, RESAMPLES, size):
            batch = slice(start, start + size)
            gains = curves.gains[:, None] + np.tensordot(weights[batch], sources, 1).swapaxes(0, 1)
            if curves.estimator_error is not None:
                gains += bias[:, batch] * curves.estimator_error[:, None]
            yield self.game.with_gains(gains)

    @cached_property
    def _drawn(self) -> tuple[Floats, Floats]:
        curves, random = self.curves, stream(self.seed, "resample")
        if curves.sampling_error is None:
            evenly = np.full(curves.repeats, 1 / curves.repeats)
            weights = random.multinomial(curves.repeats, evenly, size=RESAMPLES) / curves.repeats
        else:
            sources = len(reaches(curves.repeat_gains, curves.sampling_error))
            weights = random.standard_normal((RESAMPLES, sources))
        # An estimator errs in one direction over the whole grid, so a party's cells share one draw.
        return weights, random.standard_normal((2, RESAMPLES, 1, 1))


@dataclass(frozen=True, eq=False)
class Errors:
    """Resamples of several measurements. An axis of length 1 leaves room for the weights.

    Attributes:
        gains: For each of the ``games``, as [party, resample, 1, level, level].
        normals: As [resample, 1, party], for gains that were measured again on other repeats.
    """

    games: Sequence[Game]
    gains: Sequence[Floats]
    normals: Floats

    @property
    def count(self) -> int:
        return len(self.normals)

    @property
    def ceiling(self) -> Floats:
        """The gains of the best measurement without protection, as [resample, 1, party]."""
        raw = [n for n, one in enumerate(self.games) if not any(own[0] for own in one.levels)]
        best = max(raw, key=lambda n: self.games[n].gains[:, 0, 0].sum(), default=None)
        return 0 * self.normals if best is None else np.moveaxis(self.gains[best][..., 0, 0], 0, -1)

    def of(self, deal: Deal, *, again: bool = False) -> Floats:
        """How far each resample moves the deal's gains, as [resample, 1, party]."""
        gains = [part.gain or NO_GAIN for part in deal.parts]
        if again:
            margins = np.nan_to_num([one.mean - one.low for one in gains], posinf=0)
            return np.asarray(self.normals * margins / NORMAL_QUANTILE)
        drawn = np.moveaxis(self.gains[deal.source][..., *deal.cell], 0, -1)
        errors = drawn - self.games[deal.source].gains[:, *deal.cell]
        return np.asarray(errors * [one != NO_GAIN for one in gains])


def errors_of(measured: Sequence[Curves], games: Sequence[Game], seed: int) -> Errors:
    """The first of the resamples that ``resample`` draws; fewer on a very large grid."""
    each = zip(measured, games, strict=True)
    drawn = [next(iter(_ResampledGames(curves, game, seed))).gains for curves, game in each]
    count = min(CURVE_RESAMPLES, *(one.shape[1] for one in drawn))
    normals = stream(seed, "resample again").standard_normal((count, 1, 2))
    return Errors(games, [one[:, :count, None] for one in drawn], normals)


def resample(curves: Curves, game: Game, played: Play, seed: int) -> Resampled:
    if (cells := curves.gains[0].size) > MOST_CELLS:
        raise ColgameError(
            f"The curves have {cells:,} pairs of levels, and intervals are worked out for at most "
            f"{MOST_CELLS:,}. Keep fewer levels, or only the mean of the repeats."
        )
    draws, batch_prices = _ResampledGames(curves, game, seed), []
    # The quantile lies between the least two of each cell's largest regrets.
    below, between = divmod(CONFIDENCE * (RESAMPLES - 1), 1)
    largest = np.empty((0, *game.playable.shape))
    for games in draws:
        regrets = np.maximum(*(games.regret(n, games.utilities[n]) for n in (0, 1)))
        largest = np.sort(np.concatenate([largest, regrets]), axis=0)[int(below) - RESAMPLES :]
        batch_prices.append(price_at(games, play(games).deal))
    prices = np.concatenate(batch_prices)
    return Resampled(
        games=draws,
        stability=_stability(curves, game, played, draws),
        regret_bounds=largest[0] + between * (largest[1] - largest[0]),
        prices=prices[~np.isnan(prices)],
    )


def stretched(estimate: Estimate, resampled: Floats) -> Estimate:
    """An interval, stretched over the middle 95% of the values that resamples arrive at."""
    tail = (1 - CONFIDENCE) / 2
    values = np.append(resampled, estimate.mean)
    low, high = np.quantile(values, [tail, 1 - tail], method="nearest").tolist()
    return Estimate(estimate.mean, min(estimate.low, low), max(estimate.high, high))


def more_repeats(curves: Curves) -> list[int]:
    """The numbers of repeats that may be suggested, ascending."""
    unlimited = curves.sampling_error is None and curves.protocol != "vertical"
    most = _MOST_ON_RATINGS if unlimited else _MOST_ANYWHERE
    numbers = {min(curves.repeats * multiple, most) for multiple in _MORE_REPEATS}
    return sorted(number for number in numbers if number > curves.repeats)


def _stability(curves: Curves, game: Game, played: Play, draws: _ResampledGames) -> Stability:
    @cache
    def solved_with(repeats: int) -> tuple[Ints, Ints]:
        """Each resample's recommendation, and its cell."""
        decided = (
            (one.recommendation, one.recommended) for one in map(play, draws.batches(repeats))
        )
        recommendations, cells = map(np.concatenate, zip(*decided, strict=True))
        return recommendations, cells

    def is_settled(repeats: int) -> bool:
        if not _intervals_agree(game, played, curves.margins_with(repeats)):
            return False
        stands = solved_with(repeats)[0] == played.recommendation
        return bool(stands.mean() >= CONFIDENCE)

    (again, cells), within_noise = solved_with(curves.repeats), not is_settled(curves.repeats)
    larger = more_repeats(curves) if within_noise else []
    enough = next(filter(is_settled, larger), None)
    if enough is None and curves.sampling_error is None:
        suggested = max(larger, default=None)
    else:
        suggested = enough
    together = np.mean(again != ALONE)
    same = again == played.recommendation
    return Stability(
        resamples=RESAMPLES,
        shares={name: float(np.mean(again == code)) for code, name in enumerate(RECOMMENDATIONS)},
        levels_confidence=float(np.mean(same & (cells == played.recommended))),
        within_noise=within_noise,
        together_is_sure=bool(played.recommendation != ALONE and together >= CONFIDENCE)
        and _intervals_agree(game, played, curves.gain_margins),
        suggested_repeats=suggested,
        settles=not within_noise or enough is not None,
    )


def _intervals_agree(game: Game, played: Play, margins: Floats) -> bool:
    """Whether the answer survives at the unfavourable ends of the gains' intervals.

    A handful of repeats can agree by luck; Student's interval allows for that, resamples do not.
    """
    if played.recommendation == ALONE:
        return bool(play(game.with_gains(game.gains + margins)).contract == NO_CELL)
    worst, cell = game.with_gains(game.gains - margins), played.recommended
    return all(
        value_at(worst.gains[n], cell) >= -ROUNDING
        and value_at(worst.utilities[n], cell) >= -game.tolerance(n, game.utilities[n]).item()
        for n in (0, 1)
    )
