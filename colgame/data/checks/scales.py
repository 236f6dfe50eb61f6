"""Parties that rate on different scales, and would be read on one."""

from collections.abc import Sequence

import numpy as np

from colgame.common.findings import Finding, Severity
from colgame.common.flags import flag
from colgame.data.checks.values import OUTLIERS
from colgame.data.dataset import Dataset

_NARROW = 0.85  # of the joint range; half stars beside whole ones stay above it
_FEWEST_MISSED = 10
_LARGE_SHARE = 0.1


def scale_findings(names: Sequence[str], data: Sequence[Dataset]) -> list[Finding]:
    """A party's range is too narrow if, on the others' scale, it would often have left it."""
    is_explained = any(found.code == OUTLIERS for one in data for found in one.findings)
    if data[0].feedback == "events" or is_explained:
        return []
    width = max(one.scale[1] for one in data) - min(one.scale[0] for one in data)
    shares = [
        share
        for one in data
        if one.scale[1] - one.scale[0] < _NARROW * width
        and (share := _share_outside(one, data)) * len(one) >= _FEWEST_MISSED
    ]
    if not shares:
        return []
    ranges = ", ".join(
        f"{name} from {one.scale[0]:g} to {one.scale[1]:g}"
        for name, one in zip(names, data, strict=True)
    )
    scales = ",".join(f"{one.scale[0]:g}:{one.scale[1]:g}" for one in data)
    message = f"the parties rate on different scales ({ranges}), but were read on one."
    remedy = f"Give each its own, as in {flag('scale', scales)}."
    if {one.scale[0] for one in data} == {0, 1} and len({one.scale[1] for one in data}) == 1:
        remedy += f" Or, if 0 means unrated, pass {flag('zeros', 'unrated')}."
    severity: Severity = "serious" if max(shares) > _LARGE_SHARE else "warning"
    return [Finding("scale-mismatch", message, severity, remedy)]


def _share_outside(party: Dataset, data: Sequence[Dataset]) -> float:
    low, high = np.float32(party.scale[0]), np.float32(party.scale[1])
    others = [one.values for one in data if one is not party]
    return max(float(np.mean((values < low) | (values > high))) for values in others)
