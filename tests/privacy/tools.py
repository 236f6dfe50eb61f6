"""Small inputs for private training, and ways to look at what it sends."""

import numpy as np

from colgame.data.scale import Scale
from colgame.data.trial import Rows, Training

STARS = Scale(1.0, 5.0, 5)


def rows_of(users, items, values):
    return Rows(np.int32(users), np.int32(items), np.float32(values))


def public(user_count, item_count):
    """A ``Training`` without any row: all that private training may read from it."""
    nobody = np.empty(0, np.uint8)
    return Training(rows_of([], [], []), nobody, 2, user_count, item_count, STARS, 0, 0)


def random_rows(rng, user_count, item_count, count):
    pairs = rng.choice(user_count * item_count, count, replace=False)
    return rows_of(pairs // item_count, pairs % item_count, rng.integers(1, 6, count))


class Scaled:
    """A seeded generator whose Gaussian and exponential draws are multiplied by ``factor``."""

    def __init__(self, factor, seed=0):
        self._factor, self._rng = factor, np.random.default_rng(seed)
        self.random, self.integers = self._rng.random, self._rng.integers

    def standard_normal(self, *arguments):
        return self._factor * self._rng.standard_normal(*arguments)

    def standard_exponential(self, *arguments):
        return self._factor * self._rng.standard_exponential(*arguments)


def overhear(patch, sender, *methods):
    """A list that fills with (method, arguments, message) for each message of any sender."""
    heard = []

    def tapped(name, method):
        def call(self, *arguments):
            message = method(self, *arguments)
            heard.append((name, [np.copy(one) for one in arguments], message))
            return message

        return call

    for name in methods:
        patch.setattr(sender, name, tapped(name, getattr(sender, name)))
    return heard
