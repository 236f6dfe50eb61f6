"""Random streams derived by key, so that no result depends on order or on workers."""

import hashlib

import numpy as np


def stream(seed: int, *key: int | str) -> np.random.Generator:
    """The generator that ``seed`` and ``key`` name, as in ``stream(seed, "noise", repeat)``."""
    digest = hashlib.sha256("\0".join(str(part) for part in (seed, *key)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16], "little"))
