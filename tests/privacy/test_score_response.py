"""An audit of both ways in which a row reaches the other party under score-response."""

import numpy as np
import pytest

from colgame.privacy.accounting import gaussian_epsilon
from colgame.privacy.noise import SeededNoise
from colgame.privacy.score_response import TeachingRows, released_scores
from colgame.privacy.vertical import DELTA

EPSILON = 2.0


class Overheard(SeededNoise):
    """Noise at ``factor`` of its strength. With ``replies``, it answers as another run did."""

    def __init__(self, factor=1.0, replies=None):
        super().__init__(np.random.default_rng(0))
        self.factor, self.replies, self.heard = factor, replies, []

    def coins(self, chance, count):
        return super().coins(self.factor * chance, count)

    def add_gaussian(self, values, deviation):
        reply = super().add_gaussian(values, self.factor * deviation)
        reply = self.replies[len(self.heard)][2] if self.replies else reply
        self.heard.append((values, self.factor * deviation, reply))
        return reply


def teaching_rows(first_row=(0, 0, 0)):
    """The first row's label is a complete surprise, so that it moves each sum as far as any can."""
    codes = np.random.default_rng(0).integers(2, size=(3000, 3))
    labels, logits = codes[:, 0].astype(float), np.zeros(3000)
    codes[0], labels[0], logits[0] = first_row, 1, -30
    return TeachingRows(codes, labels, logits)


def teaching_epsilon(factor):
    released_scores(
        np.zeros((1, 3), int), teaching_rows(), epsilon=EPSILON, noise=(one := Overheard(factor))
    )
    other = Overheard(factor, one.heard)
    released_scores(np.zeros((1, 3), int), teaching_rows((1, 1, 1)), epsilon=EPSILON, noise=other)
    distance = sum(
        np.square((first - second) / deviation).sum()
        for (first, deviation, _), (second, _, _) in zip(one.heard, other.heard, strict=True)
    )
    return gaussian_epsilon(distance**-0.5, DELTA)


def scored_epsilon(factor):
    codes = np.repeat([[0, 0, 0], [1, 1, 1]], 100_000, axis=0)
    scores = released_scores(codes, teaching_rows(), epsilon=EPSILON, noise=Overheard(factor))
    first, second = (
        np.array([np.mean(half == score) for score in np.unique(scores)])
        for half in np.split(scores, 2)
    )
    return np.abs(np.log(first / second)).max()


@pytest.mark.parametrize("found", [teaching_epsilon, scored_epsilon])
def test_a_row_costs_its_epsilon_and_more_at_half_the_noise(found):
    assert found(1.0) == pytest.approx(EPSILON, rel=0.02)
    assert found(0.5) > 1.2 * EPSILON


def test_scores_are_the_shift_in_log_odds():
    random = np.random.default_rng(0)
    codes, logits = random.integers(3, size=(20_000, 2)), random.normal(size=20_000)
    labels = random.random(20_000) < 1 / (1 + np.exp(-logits - codes[:, 0] + 1))
    teaching = TeachingRows(codes, labels.astype(float), logits)
    scores = released_scores(codes, teaching, epsilon=10, noise=Overheard())
    means = [scores[codes[:, 0] == code].mean() for code in range(3)]
    assert means == pytest.approx([-1, 0, 1], abs=0.15)
