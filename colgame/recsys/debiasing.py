"""Binned values as a learner by least squares should read them.

Under the receiver's own histogram, with mean mu, let rho = Var(E[r | y]) / Var(r). Then

    mu + (E[r | y] - mu) / rho

follows the true rating r with slope 1, and has added noise of variance Var(r) (1 / rho - 1).
"""

from dataclasses import replace
from typing import Any

import numpy as np

from colgame.data.trial import Rows
from colgame.privacy.binned_response import usual_shares
from colgame.privacy.channel import channel_of
from colgame.privacy.release import Distortion, Release, SharedRatings

_USUAL_RATINGS = 20  # added to the receiver's histogram, so that no bin is empty


def debiased(release: Release[Any], own: Rows) -> Release[Any]:
    """Any release other than one of bins stays as it is."""
    shared, scale = release.payload, release.catalogue.scale
    if not isinstance(shared, SharedRatings) or not shared.distortion.cuts:
        return release
    if (channel := channel_of(shared.distortion, scale)) is None:
        return release
    values = channel.values
    nearest = np.searchsorted((values[1:] + values[:-1]) / 2, own.values)
    counts = np.bincount(nearest, minlength=len(values)) + _USUAL_RATINGS * usual_shares(scale)
    shares = counts / counts.sum()
    mean = shares @ values
    variance, released = shares @ np.square(values - mean), shares @ channel.chances
    moves = (shares * (values - mean)) @ channel.chances / released
    kept = float(np.clip(released @ np.square(moves) / variance, 1e-12, 1))
    targets = (mean + moves / kept).astype(np.float32)[channel.columns(shared.slots.values)]
    noise = Distortion(variance=float(variance * (1 / kept - 1)))
    return replace(release, payload=SharedRatings(replace(shared.slots, values=targets), noise))
