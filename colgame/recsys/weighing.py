"""How much a party's rows weigh in a model, above all where their noise is known."""

import math
from dataclasses import dataclass

import numpy as np

from colgame.data.scale import Scale
from colgame.privacy.release import Distortion

# The kernel judges errors on training rows, which are smaller than held-out ones, and its
# stand-in for exp grows too slowly. Chosen on validation rows.
SHARPER = 1.5


@dataclass(frozen=True)
class Outliers:
    """Some values were replaced at random, so a large error probably is not a real one.

    A value with error e is real with probability 1 / (1 + odds * exp(e^2 / (2 * variance))).
    ``information`` is the part of the rows' weight that this doubt already accounts for.
    """

    odds: float
    variance: float
    information: float


@dataclass(frozen=True)
class Use:
    """How one model uses one party's rows. Weight 0 is as if they were not there."""

    version: int = 0
    weight: float = 1.0
    outliers: Outliers | None = None


UNUSED = Use(weight=0.0)


def informed_use(version: int, noise: Distortion, variance: float, scale: Scale) -> Use:
    """How to use values with known ``noise``, where clean ones have residual ``variance``.

    Added noise lowers the weight to variance / (variance + noise). Replaced values are handled
    by likelihood: with Gaussian residuals, a value with error e is real with probability
    rho(e) = 1 / (1 + odds * exp(e^2 / (2 variance))), and the gradient is rho(e) * e. The
    weight is then the share of the Fisher information that is left.
    """
    variance = max(variance, 1e-6 * scale.width**2)
    weight = variance / (variance + noise.variance)
    if not noise.replaced:
        return Use(version, weight)
    span = scale.width * (scale.steps / (scale.steps - 1) if scale.steps else 1)
    kept = max(1 - noise.replaced, 1e-9)
    odds = noise.replaced / kept * math.sqrt(2 * math.pi * variance) / span
    errors = np.linspace(-5, 5, 201)
    density = np.exp(-(errors**2) / 2)
    information = kept * np.average(errors**2 * density / (density + odds), weights=density)
    weight *= float(information)
    return Use(version, weight, Outliers(odds, variance / SHARPER, float(information)))
