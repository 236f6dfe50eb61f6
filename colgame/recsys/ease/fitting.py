"""From a recipe to its ``Gram``, without doing again what the recipe before it needed too."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from colgame.data.trial import Setup
from colgame.privacy.co_occurrence import CoOccurrences
from colgame.privacy.release import SharedRatings
from colgame.recsys.ease.denoising import denoised
from colgame.recsys.ease.gram import Gram, pooled_gram, scaled_baskets
from colgame.recsys.learner import Recipe

Result = TypeVar("Result")

# Each thread's latest result of each step, for as long as its repeat lives.
_latest: WeakKeyDictionary[Setup, dict[Hashable, tuple[Any, Any]]] = WeakKeyDictionary()


def gram_of(recipe: Recipe, setup: Setup, head: int) -> Gram:
    item_count = setup.catalogue.item_count
    own = None if recipe.own is None else recipe.own.rows
    payloads = [release.payload for release in recipe.releases.values()]

    def stacked(trust: float) -> sparse.csr_array:
        parts = [sparse.csr_array((0, item_count), dtype=np.float32)]
        if own is not None:
            parts.append(reused(setup, "own", own, lambda: scaled_baskets(own, item_count)))
        for one in payloads:
            if isinstance(one, SharedRatings):
                parts.append(scaled_baskets(one.rows, item_count) * np.float32(trust**0.5))
        return sparse.vstack(parts, format="csr")

    def pooled() -> Gram:
        noisy = [one for one in payloads if isinstance(one, CoOccurrences)]
        estimates = reused(
            setup,
            "denoised",
            (own, payloads, head),
            lambda: [denoised(one, stacked(1), head) for one in noisy],
        )
        return pooled_gram(stacked(recipe.trust), estimates, trust=recipe.trust, head=head)

    return reused(setup, "gram", (own, payloads, recipe.trust, head), pooled)


def reused(setup: Setup, step: str, inputs: object, compute: Callable[[], Result]) -> Result:
    results, key = _latest.setdefault(setup, {}), (threading.get_ident(), step)
    if key not in results or results[key][0] != inputs:
        results.pop(key, None)
        results[key] = inputs, compute()
    result: Result = results[key][1]
    return result
