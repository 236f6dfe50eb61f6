"""What stands behind an interval."""

from colgame.common.intervals import SamplingError


def splits(repeats: int) -> str:
    return "one split of the data" if repeats == 1 else f"{repeats} new splits of the same data"


def brackets(repeats: int, sampling: SamplingError | None, *, estimated: bool = False) -> str:
    """For a measurement, which may come from a file without the sampling error."""
    if sampling is not None:
        return brackets_with_luck(repeats)
    if repeats == 1:
        return "With one repeat there are no intervals."
    rest = "add the estimate's own error" if estimated else "leave out the luck of the sample"
    return f"Brackets are 95% intervals over {splits(repeats)}, and {rest}."


def brackets_with_luck(repeats: int) -> str:
    return f"Brackets are 95% intervals from {splits(repeats)}, and include the luck of the sample."
