"""Noise for real releases. It comes from the operating system, and has no seed.

Floating-point samplers leak the value that they hide through its last digits (Mironov, CCS 2012).
So a value is rounded to a grid of 2^32 steps a deviation, and a discrete Gaussian is added to that
whole number. The sampler is exact: it compares random integers and nothing else (Karney, "Sampling
exactly from the normal distribution", 2016; Canonne, Kamath and Steinke, NeurIPS 2020).

On d values, rounding adds at most sqrt(d) / 2^32 to 1 / z, and so fine a grid makes the discrete
Gaussian as private as the continuous one to many more digits. ``MARGIN`` pays for both, and for
the rounding of the sums themselves.
"""

import math
import os
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints, Mask

MARGIN = 1.001
GRID_STEPS = 2**32
_LARGEST = 2**30  # in deviations, so that a value on the grid and its noise fit 63 bits
_CHUNK = 2**17

# For some positions, whether a coin with each position's own chance came up.
Toss = Callable[[Ints], Mask]


class SystemNoise:
    """The ``NoiseSource`` of a real release. Where it must round, it errs towards more noise."""

    def coins(self, chance: float, count: int) -> Mask:
        if chance >= 1:
            return np.ones(count, bool)
        return _words(count, np.uint64) < np.uint64(math.ceil(chance * 2**64))

    def choices(self, options: int, count: int) -> Ints:
        return _below(options, count)

    def add_gaussian(self, values: Floats, deviation: float) -> Floats:
        step = deviation * MARGIN / GRID_STEPS
        limit = float(_LARGEST * GRID_STEPS)
        on_grid = np.rint(np.clip(values.astype(float) / step, -limit, limit)).astype(np.int64)
        noise = discrete_gaussian(GRID_STEPS, values.size).reshape(values.shape)
        return (on_grid + noise) * step


def discrete_gaussian(deviation: int, count: int) -> NDArray[np.int64]:
    """Whole numbers y, each with a chance in proportion to exp(-y^2 / (2 deviation^2))."""
    found, missing = [np.empty(0, np.int64)], count
    while missing > 0:
        found.append(_gaussian_attempts(deviation, min(2 * missing + 16, _CHUNK)))
        missing -= len(found[-1])
    return np.concatenate(found)[:count]


def _gaussian_attempts(deviation: int, count: int) -> NDArray[np.int64]:
    """Those that succeed, about half.

    With y = (k + x) deviation, for a whole k and 0 <= x < 1, the chance splits into factors
    exp(-k / 2) exp(-k (k - 1) / 2) exp(-x)^k exp(-x^2 / 2), which coins can decide one by one.
    """
    wholes, going = np.zeros(count, np.int64), np.arange(count)
    while len(going := going[_exp_minus(_half, going)]):
        wholes[going] += 1
    wholes = wholes[_every_time(wholes * (wholes - 1), _half)]
    parts = _below(deviation, len(wholes))

    def fraction(which: Ints) -> Mask:
        return _below(deviation, len(which)) < parts[which]

    def half_square(which: Ints) -> Mask:
        return _half(which) & fraction(which) & fraction(which)

    kept = np.flatnonzero(_every_time(wholes, fraction))
    kept = kept[_exp_minus(half_square, kept)]
    sizes, is_negative = wholes[kept] * deviation + parts[kept], _half(kept)
    return np.where(is_negative, -sizes, sizes)[(sizes > 0) | ~is_negative]  # 0 counts once


def _exp_minus(toss: Toss, which: Ints) -> Mask:
    """Coins of chance exp(-p) from coins of chance p.

    Coins of chance p, p / 2, p / 3, ... come up an even number of times in a row that often.
    """
    is_even, going, divisor = np.ones(len(which), bool), np.flatnonzero(toss(which)), 1
    while len(going):
        is_even[going] = divisor % 2 == 0
        divisor += 1
        going = going[_below(divisor, len(going)) == 0]
        going = going[toss(which[going])]
    return is_even


def _every_time(times: Ints, toss: Toss) -> Mask:
    """Coins of chance exp(-p times)."""
    passed, going, done = np.ones(len(times), bool), np.flatnonzero(times), 0
    while len(going):
        passed[going] = came_up = _exp_minus(toss, going)
        done += 1
        going = going[came_up & (times[going] > done)]
    return passed


def _half(which: Ints) -> Mask:
    return np.unpackbits(_words(-(-len(which) // 8), np.uint8), count=len(which)).view(bool)


def _below(limit: int, count: int) -> NDArray[np.int64]:
    """Evenly from 0 to ``limit`` - 1: enough random bits, drawn again where they are too large."""
    mask = 2 ** (limit - 1).bit_length() - 1
    numbers = (_words(count, np.min_scalar_type(mask).type) & mask).astype(np.int64)
    if len(too_large := np.flatnonzero(numbers >= limit)):
        numbers[too_large] = _below(limit, len(too_large))
    return numbers


def _words(count: int, kind: type[np.unsignedinteger]) -> NDArray[np.unsignedinteger]:
    return np.frombuffer(os.urandom(count * np.dtype(kind).itemsize), kind)
