"""Randomized response in steps. ``test_co_occurrence.py`` has the same for sums."""

import numpy as np
import pytest

from colgame.curves.guarantee import level_of
from colgame.data.trial import Catalogue, Rows
from colgame.privacy.noise import SeededNoise
from colgame.privacy.randomized_response import RandomizedResponse
from tests.privacy.tools import STARS

COUNT, RESPONSE = 200_000, RandomizedResponse()
TWOS = Rows(np.arange(COUNT), np.zeros(COUNT, int), np.full(COUNT, 2, np.float32))
CATALOGUE = Catalogue(COUNT, 1, STARS)


@pytest.mark.parametrize("direction", ["further", "weakened"])
def test_two_responses_are_the_higher_one_and_a_copy_of_it_with_more_noise(direction):
    """So the lower one tells nothing beside the higher, whichever of them was drawn first."""
    noise = SeededNoise(np.random.default_rng(0))
    if direction == "further":
        low = RESPONSE.release(TWOS, CATALOGUE, level_of(1), noise)
        high = RESPONSE.further(low.payload, TWOS, CATALOGUE, level_of(2), noise)
    else:
        high = RESPONSE.release(TWOS, CATALOGUE, level_of(2), noise)
        low = RESPONSE.weakened(high, level_of(1), noise)
    seen = np.histogram2d(high.payload.rows.values, low.payload.rows.values, 5)[0] / COUNT
    kept_low, kept_high = (np.expm1(epsilon) / (np.exp(epsilon) + 4) for epsilon in (1, 2))
    of_high, copied = kept_high * np.eye(5)[1] + (1 - kept_high) / 5, kept_low / kept_high
    expected = of_high[:, None] * (copied * np.eye(5) + (1 - copied) / 5)
    np.testing.assert_allclose(seen, expected, atol=0.003)
