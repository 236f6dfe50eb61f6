"""Small inputs for private training, and ways to look at what it sends."""

import numpy as np

from colgame.data.scale import Scale
from colgame.data.trial import Catalogue, Rows, Setup
from colgame.privacy.noise import SeededNoise

STARS = Scale(1.0, 5.0, 5)


def rows_of(users, items, values):
    return Rows(np.int32(users), np.int32(items), np.float32(values))


def public(user_count, item_count):
    """All that private training may read beside the contributions."""
    return Setup(Catalogue(user_count, item_count, STARS), np.empty(0, np.uint8), 2, 0, 0)


def random_rows(rng, user_count, item_count, count):
    pairs = rng.choice(user_count * item_count, count, replace=False)
    return rows_of(pairs // item_count, pairs % item_count, rng.integers(1, 6, count))


class Scaled(SeededNoise):
    """Seeded noise whose Gaussian and Laplace draws are multiplied by ``factor``."""

    def __init__(self, factor, seed=0):
        super().__init__(np.random.default_rng(seed))
        self._factor = factor

    def add_gaussian(self, values, deviation):
        return super().add_gaussian(values, self._factor * deviation)

    def add_laplace(self, values, scale):
        return super().add_laplace(values, self._factor * scale)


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
