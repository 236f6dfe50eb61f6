"""Curves whose true gains are known."""

import numpy as np

from colgame.curves.result import Curves


def curves_of(gains, levels, **fields) -> Curves:
    """Curves with these gains, indexed [party, level, level] or [repeat, party, level, level]."""
    repeats = np.asarray(gains, dtype=float).reshape(-1, *np.shape(gains)[-3:])
    defaults = {
        "parties": ("a", "b"),
        "mechanisms": ("bounded-dp", "bounded-dp"),
        "protocol": "joint",
        "metric": "rmse",
        "levels": tuple(np.asarray(own, dtype=float) for own in levels),
        "alone": np.ones((len(repeats), 2)),
        "together": 1 - repeats,
    }
    return Curves(**{**defaults, **fields})


def bowl(levels, *, top=0.015, own=0.02, partner=0.01):
    """Gains of ``top - own * p**2 - partner * q`` at one's own level p and the partner's q."""
    first, second = np.meshgrid(*levels, indexing="ij")
    return np.array([top - own * p**2 - partner * q for p, q in ((first, second), (second, first))])


def noisy(gains, random, *, repeats=5, spread=0.003, draw=np.random.Generator.standard_normal):
    """Repeats of ``gains``. As with a real split, most of a repeat's noise moves all its cells."""
    shared = draw(random, (repeats, 2, 1, 1))
    return gains + spread * (shared + draw(random, (repeats, *gains.shape)) / 4)
