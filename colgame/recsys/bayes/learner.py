"""The strong learner: Bayesian matrix factorization that also learns from who rated what.

It needs no tuning, since ``chain`` infers every penalty. The model is the posterior's mean: the
sweeps after the first fifth are cut into a few stretches, each stretch's conditional means are
averaged, and so are the stretches' predictions. Its size does not grow with the sweeps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.data.scale import Scale
from colgame.data.trial import Rows, Setup, joined
from colgame.privacy.channel import channel_of
from colgame.recsys.bayes.chain import Chain, ChainSide, width_for
from colgame.recsys.bayes.layout import Layout, lay_out
from colgame.recsys.bayes.likelihood import Signals, reread
from colgame.recsys.bayes.pattern import pattern_features
from colgame.recsys.learner import Learner, OwnRows, Recipe
from colgame.recsys.model import Factorization

FEATURES = 64
_START_DEVIATION = 0.1
_STRETCHES = 4
_PLAIN_SWEEPS = 2  # over-relaxing would only prolong the start
_CARRY = -0.7
_NEWEST = 0.4  # a sweep's weight in the running mean at which protected values are read


@dataclass(frozen=True)
class Bayes(Learner):
    """An epoch is one sweep of the sampler. ``tuned`` and a recipe's ``trust`` change nothing."""

    name = "bayes"
    infers_settings = True

    factors: int = 14
    epochs: int = 24
    tuned: bool = True

    @property
    def fits_at_once(self) -> int:
        return 16  # they share the receivers' models alone, and often the pattern's features

    def working_bytes(self, ratings: int, users: int, items: int) -> float:
        numbers = 10 * width_for(self.factors).count + 4 * FEATURES
        models = self.fits_at_once * _STRETCHES * self.factors
        return 70 * ratings + 4 * (users + items) * (numbers + models)

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}

    def readings(self, recipe: Recipe) -> Sequence[Recipe]:
        """Only one: it infers for itself how far to trust each of a partner's users."""
        return [recipe]

    def fit(self, recipe: Recipe, setup: Setup) -> Factorization:
        return next(self.fit_many([recipe], setup))

    def fit_many(self, recipes: Sequence[Recipe], setup: Setup) -> Iterator[Factorization]:
        pattern = None
        for recipe in recipes:
            evidence = _evidence(recipe, setup.catalogue.scale)
            if pattern is None or not pattern.is_that_of(evidence.rows):
                pattern = _pattern(evidence.rows, setup)
            yield self._sample(evidence, pattern, setup)

    def settled(self, rows: Rows, setup: Setup) -> Chain:
        """The chain after its last sweep: one draw from the posterior, given these ratings."""
        evidence = _evidence(Recipe(OwnRows(0, rows)), setup.catalogue.scale)
        chain = self._chain(evidence, _pattern(rows, setup), setup)
        for sweep in range(self.epochs):
            chain.sweep(_CARRY if sweep >= _PLAIN_SWEEPS else 0.0)
        return chain

    def _chain(self, evidence: "_Evidence", pattern: "_Pattern", setup: Setup) -> Chain:
        rng, mean, spread = setup.stream("bayes", "chain"), evidence.mean, evidence.spread
        targets = (evidence.rows.values - mean) / spread
        sides = [
            ChainSide(
                layout,
                layout.holding(targets, np.ones_like(targets)),
                features,
                _START_DEVIATION * _normals(rng, layout, 1 + self.factors),
            )
            for layout, features in zip(pattern.layouts, pattern.features, strict=True)
        ]
        return Chain(sides[0], sides[1], evidence.hearsay(pattern.layouts[0]), self.epochs, rng)

    def _sample(self, evidence: "_Evidence", pattern: "_Pattern", setup: Setup) -> Factorization:
        chain, mean, spread = self._chain(evidence, pattern, setup), evidence.mean, evidence.spread
        sides = chain.users, chain.items
        unsettled = self.epochs // 5
        kept = self.epochs - unsettled
        stretches = np.arange(kept) * min(_STRETCHES, kept) // kept
        lengths = np.bincount(stretches).astype(np.float32)
        sums = [np.zeros((len(lengths), *one.posterior.means.shape), np.float32) for one in sides]
        running = [side.posterior.means.copy() for side in sides]
        for sweep in range(self.epochs if len(evidence.rows) else 0):
            if evidence.signals:
                for rows, side in zip(running, sides, strict=True):
                    rows += (_NEWEST if sweep > _PLAIN_SWEEPS else 1) * (
                        side.posterior.means - rows
                    )
                if sweep.bit_count() <= 1:  # ever more rarely, as the chain settles
                    reread(chain, running, evidence.signals, mean, spread)
            chain.sweep(_CARRY if sweep >= _PLAIN_SWEEPS else 0.0)
            if sweep >= unsettled:
                for total, side in zip(sums, sides, strict=True):
                    total[stretches[sweep - unsettled]] += side.posterior.means
        (user_biases, user_factors), (item_biases, item_factors) = (
            _averaged(total / lengths[:, None, None], layout)
            for total, layout in zip(sums, pattern.layouts, strict=True)
        )
        return Factorization(mean, spread, user_biases, item_biases, user_factors, item_factors)


@dataclass(frozen=True, eq=False)
class _Evidence:
    """A recipe's rows, which of them are protected, and what standardises them."""

    rows: Rows
    signals: list[Signals]
    mean: float
    spread: float

    def hearsay(self, users: Layout) -> Mask:
        """For each of its rows, whether all of that user's ratings are protected."""
        protected = np.zeros_like(users.counts)
        for one in self.signals:
            protected += np.bincount(users.rows[self.rows.users[one.place]], None, len(protected))
        return (protected > 0) & (protected == users.counts)


def _evidence(recipe: Recipe, scale: Scale) -> _Evidence:
    own = recipe.own
    parts, signals = [own.rows] if own else [], []
    for party in sorted(recipe.releases):
        shared, sent_on = recipe.releases[party].payload, recipe.releases[party].catalogue.scale
        rows, first = shared.rows, sum(map(len, parts))
        if own and (channel := channel_of(shared.distortion, sent_on)):
            place = slice(first, first + len(rows))
            signals.append(Signals(place, channel.columns(rows.values), channel))
        parts.append(rows)
    rows = joined(parts)
    values = (own.rows if own else rows).values
    if not len(values):
        return _Evidence(rows, signals, scale.low + scale.width / 2, scale.width / 4)
    mean, spread = values.mean(dtype=float), values.std(dtype=float) or scale.width / 4
    return _Evidence(rows, signals, float(mean), float(spread))


@dataclass(frozen=True, eq=False)
class _Pattern:
    """All that depends on who rated what alone, for the users and for the items."""

    rows: Rows
    layouts: tuple[Layout, Layout]
    features: tuple[Floats, Floats]

    def is_that_of(self, rows: Rows) -> bool:
        known = self.rows
        return np.array_equal(known.users, rows.users) and np.array_equal(known.items, rows.items)


def _pattern(rows: Rows, setup: Setup) -> _Pattern:
    users, items = lay_out(rows.users, rows.items, setup.catalogue.shape)
    start = _normals(setup.stream("bayes", "pattern"), items, FEATURES)
    return _Pattern(rows, (users, items), pattern_features(users, items, start))


def _normals(rng: np.random.Generator, layout: Layout, count: int) -> Floats:
    return rng.standard_normal((len(layout.rows) + 1, count), np.float32)[layout.numbers]


def _averaged(stretches: Floats, layout: Layout) -> tuple[Floats, Floats]:
    """Biases and factors for the catalogue, whose products are the mean of the stretches'."""
    factors = np.hstack(list(stretches[:, :, 1:])) / len(stretches) ** 0.5
    return stretches[:, :, 0].mean(axis=0)[layout.rows], factors[layout.rows]
