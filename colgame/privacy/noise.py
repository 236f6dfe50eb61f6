"""Where a mechanism's randomness comes from."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any, Protocol

import numpy as np

from colgame.common.arrays import Floats, Ints, Mask


class NoiseSource(Protocol):
    """A source adds the noise itself, since doing that safely in floating point is its job."""

    def coins(self, chance: float, count: int) -> Mask:
        """Each true with probability ``chance``."""

    def choices(self, options: int, count: int) -> Ints:
        """Each drawn evenly from 0 to ``options`` - 1."""

    def add_gaussian(self, values: Floats, deviation: float) -> Floats: ...


_Draws = dict[tuple[Any, ...], tuple[Any, np.random.Generator]]


class SeededNoise:
    """Noise for simulations. Whoever knows the seed can take it off again: it protects nobody."""

    def __init__(self, rng: np.random.Generator, remembered: _Draws | None = None) -> None:
        self._rng, self._remembered = rng, remembered
        self._asked: tuple[Any, ...] = ()

    def coins(self, chance: float, count: int) -> Mask:
        return self._draw(_uniform, count) < chance

    def choices(self, options: int, count: int) -> Ints:
        return self._draw(_choices, options, count)

    def add_laplace(self, values: Floats, scale: float) -> Floats:
        return values + np.float32(scale) * self._draw(_laplace, values.shape)

    def add_gaussian(self, values: Floats, deviation: float) -> Floats:
        return values + deviation * self._draw(_gaussian, values.shape)

    def generator(self) -> np.random.Generator:
        """For code that draws numbers in its own way."""
        return deepcopy(self._rng)

    def _draw(self, draw: Callable[..., Any], *sizes: Any) -> Any:
        if self._remembered is None:
            return draw(self._rng, *sizes)
        self._asked += (draw, sizes)
        if self._asked not in self._remembered:
            rng = self.generator()
            self._remembered[self._asked] = draw(rng, *sizes), rng
        numbers, self._rng = self._remembered[self._asked]
        return numbers


def paired_noise(rng: np.random.Generator) -> Iterator[SeededNoise]:
    """Sources that all start alike, which pairs a mechanism's levels. Each draw is made once."""
    remembered: _Draws = {}
    while True:
        yield SeededNoise(rng, remembered)


def _uniform(rng: np.random.Generator, count: int) -> Floats:
    return rng.random(count, np.float32)


def _choices(rng: np.random.Generator, options: int, count: int) -> Ints:
    return rng.integers(options, size=count, dtype=np.min_scalar_type(options - 1))


def _laplace(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    return rng.standard_exponential(shape, np.float32) - rng.standard_exponential(shape, np.float32)


def _gaussian(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    return rng.standard_normal(shape, np.float32)
