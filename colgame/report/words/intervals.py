"""What stands behind an interval."""

from colgame.common.intervals import SamplingError
from colgame.curves.result import Curves


def splits(repeats: int) -> str:
    return "one split of the data" if repeats == 1 else f"{repeats} new splits of the same data"


def windows(repeats: int) -> str:
    return f"{repeats} window{'s' * (repeats > 1)} of time"


def brackets_of(curves: Curves) -> str:
    if curves.is_forward and curves.estimator_error is None:
        return brackets(curves.repeats, curves.sampling_error, forward=True)
    if curves.estimator_error is None or not curves.has_intervals:
        return brackets(curves.repeats, curves.sampling_error)
    basis = (windows if curves.is_forward else splits)(curves.repeats)
    return f"Brackets are 95% intervals from {basis}, and include the estimate's own error."


def brackets(repeats: int, sampling: SamplingError | None, *, forward: bool = False) -> str:
    """For a measurement, which may come from a file without the sampling error."""
    if forward:
        return f"Brackets are 95% intervals over the users, and over {windows(repeats)}."
    if sampling is not None:
        return brackets_with_luck(repeats)
    if repeats == 1:
        return "These gains are single figures, with no intervals."
    return f"Brackets are 95% intervals over {splits(repeats)}, without the luck of the sample."


def brackets_with_luck(repeats: int) -> str:
    return f"Brackets are 95% intervals from {splits(repeats)}, and include the luck of the sample."
