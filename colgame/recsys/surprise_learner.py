"""Any Surprise algorithm as the learner."""

import copy
import inspect
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.extras import import_surprise
from colgame.common.flags import flag
from colgame.data.scale import Scale
from colgame.recsys.custom import OneAtATime
from colgame.recsys.pool import TrainingData

# Surprise's defaults assume this scale, so ratings are mapped to it and predictions back.
_LOW, _HIGH = 1.0, 5.0

# These cut every rating to a whole number. Their predictions scale with the ratings, so they get
# theirs in steps too fine to matter. A power of two changes nothing for whole stars.
_TRUNCATING, _STEPS_PER_STAR = ("CoClustering", "SlopeOne"), 4096

# What is tuned, where the algorithm has the parameter. Surprise's own default comes first.
_TUNED = {
    "reg_all": (0.02, 0.05, 0.1),
    "reg_pu": (0.06, 0.1, 0.15),
    "k": (40, 20, 80),
}


@dataclass(frozen=True)
class SurpriseLearner(OneAtATime):
    options: tuple[tuple[str, int], ...] = ()

    def working_bytes(self, ratings: int, users: int, items: int) -> float:
        square = users**2 if "KNN" in self.name else items**2 if "SlopeOne" in self.name else 0
        return 300 * ratings + 40 * square

    def identity(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "surprise": import_surprise().__version__,
            "candidates": len(self.candidates),
            **dict(self.options),
        }


def surprise_learner(
    algorithm: str, *, factors: int | None, epochs: int | None, tuned: bool
) -> SurpriseLearner:
    surprise = import_surprise()
    known = {
        name: found
        for name, found in vars(surprise).items()
        if inspect.isclass(found) and surprise.AlgoBase in found.__mro__[1:]
    }
    if algorithm not in known:
        raise unknown_choice(flag("learner", "surprise"), algorithm, sorted(known))
    accepted = inspect.signature(known[algorithm].__init__).parameters
    options = {}
    for size, value in (("factors", factors), ("epochs", epochs)):
        if value is not None:
            if f"n_{size}" not in accepted:
                raise ColgameError(f"{flag(size)}: surprise:{algorithm} has none. Leave it out.")
            options[f"n_{size}"] = value
    tunable = next((name for name in _TUNED if tuned and name in accepted), None)
    choices = [{tunable: value} for value in _TUNED[tunable]] if tunable else [{}]
    fitters = tuple(SurpriseFitter(known[algorithm](**options, **one)) for one in choices)
    return SurpriseLearner(f"surprise:{algorithm}", fitters, tuple(options.items()))


@dataclass(frozen=True)
class SurpriseFitter:
    algorithm: Any

    def fit(self, data: TrainingData, rng: np.random.Generator) -> "_SurpriseModel":
        algorithm = copy.deepcopy(self.algorithm)
        algorithm.verbose = False  # it would print into the JSON on stdout
        algorithm.random_state = int(rng.integers(2**31))
        # Surprise knows no weights, so a row of weight w is kept with probability w.
        kept = rng.random(len(data.weights)) < data.weights
        if not kept.any():
            raise ColgameError(f"{flag('levels')}: no training row is left. Use lower levels.")
        stars = _LOW + (data.values[kept] - data.scale.low) * (_HIGH - _LOW) / data.scale.width
        truncates = any(base.__name__ in _TRUNCATING for base in type(algorithm).__mro__)
        steps = _STEPS_PER_STAR if truncates else 1
        values = np.rint(stars * steps) if truncates else stars
        try:
            algorithm.fit(trainset(data.users[kept], data.items[kept], values, steps))
        except (ZeroDivisionError, OverflowError):
            raise ColgameError(
                f"surprise:{type(algorithm).__name__} cannot compute with these ratings. Choose "
                f"another {flag('learner')}, or less noisy {flag('levels')}."
            ) from None
        return _SurpriseModel(algorithm, data.scale, steps)


def trainset(users: Ints, items: Ints, values: Floats, steps_per_star: int = 1) -> Any:
    """Surprise's training set, with inner IDs in order of first appearance as it makes them."""
    user_numbers: dict[int, int] = {}
    item_numbers: dict[int, int] = {}
    by_user, by_item = defaultdict(list), defaultdict(list)
    for user, item, value in zip(users.tolist(), items.tolist(), values.tolist(), strict=True):
        inner_user = user_numbers.setdefault(user, len(user_numbers))
        inner_item = item_numbers.setdefault(item, len(item_numbers))
        by_user[inner_user].append((inner_item, value))
        by_item[inner_item].append((inner_user, value))
    counts = len(by_user), len(by_item), len(values)
    ends = _LOW * steps_per_star, _HIGH * steps_per_star
    return import_surprise().Trainset(by_user, by_item, *counts, ends, user_numbers, item_numbers)


@dataclass(frozen=True)
class _SurpriseModel:
    algorithm: Any
    scale: Scale
    steps_per_star: int

    def predict(self, users: Ints, items: Ints) -> Floats:
        pairs = zip(users.tolist(), items.tolist(), strict=True)
        # Clipping would turn the NaN of a diverged fit into the top of the scale.
        steps = np.array([self.algorithm.predict(*pair, clip=False).est for pair in pairs])
        stars = steps / self.steps_per_star
        return self.scale.low + (stars - _LOW) * self.scale.width / (_HIGH - _LOW)
