"""Scores alone and together, for every repeat and every pair of privacy levels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.display import Result
from colgame.common.files import PathLike, write_result
from colgame.common.findings import Finding, restored_findings, warnings_in
from colgame.common.intervals import Estimate, t_quantile
from colgame.common.stored import to_json
from colgame.curves.gain import Better, gain
from colgame.curves.guarantee import Guarantee
from colgame.curves.schemas import file_content


@dataclass(frozen=True, eq=False)
class Curves(Result):
    """What was measured. It holds no rating and no ID.

    Attributes:
        levels: One ascending array a party, within [0, 1).
        alone: Scores indexed [repeat, party]; NaN for a party with no task of its own.
        together: Scores indexed [repeat, party, level of party 1, level of party 2].
        guarantees: What each level promises, indexed [party][level], where known.
        estimator_error: For estimated curves, the standard deviation of the estimator's own
            error in each mean gain, indexed [party, level of party 1, level of party 2].
        provenance: Version, seed, settings, sizes, a hash of the data, and what ``findings`` gives:
            all that whoever reads the result should be told.
        better: Whether a "lower" or a "higher" score is better.
    """

    kind: ClassVar[str] = "curves"

    parties: tuple[str, str]
    mechanisms: tuple[str, str]
    protocol: str
    metric: str
    levels: tuple[Floats, Floats]
    alone: Floats = field(repr=False)
    together: Floats = field(repr=False)
    guarantees: tuple[tuple[Guarantee, ...], ...] | None = field(default=None, repr=False)
    estimator_error: Floats | None = field(default=None, repr=False)
    provenance: Mapping[str, Any] = field(default_factory=dict, repr=False)
    better: Better = "lower"

    @property
    def findings(self) -> tuple[Finding, ...]:
        return restored_findings(self.provenance)

    @property
    def repeats(self) -> int:
        return len(self.alone)

    @property
    def repeat_gains(self) -> Floats:
        """Each repeat's gain, indexed as ``together``; 0 for a party with no task."""
        alone = self.alone[:, :, None, None]
        return np.where(np.isnan(alone), 0.0, gain(alone, self.together, self.better))

    @property
    def gains(self) -> Floats:
        """The mean gain, indexed [party, level of party 1, level of party 2]."""
        return self.repeat_gains.mean(axis=0)

    @property
    def gain_margins(self) -> Floats:
        """Half the width of each gain's 95% interval; NaN with a single repeat."""
        if self.repeats < 2:
            return np.full(self.together.shape[1:], np.nan)
        standard_error = self.repeat_gains.std(axis=0, ddof=1) / np.sqrt(self.repeats)
        margins = t_quantile(self.repeats) * standard_error
        if self.estimator_error is None:
            return margins
        return np.hypot(margins, 1.96 * self.estimator_error)

    def gain(self, party: int, first: int, second: int) -> Estimate:
        """One party's gain where the two levels have the indices ``first`` and ``second``."""
        cell = party, first, second
        mean, margin = float(self.gains[cell]), float(self.gain_margins[cell])
        return Estimate(mean, mean - margin, mean + margin)

    def to_dict(self) -> dict[str, Any]:
        warnings = warnings_in(self.findings)
        return {**file_content(self.kind, self), "warnings": warnings}

    def save(self, path: PathLike, *, force: bool = False) -> Path:
        """Write the curves. Only ``force`` replaces a file that colgame did not write."""
        return write_result(path, to_json(self.to_dict()), force=force)

    def _records(self) -> list[dict[str, Any]]:
        gains, margins = self.gains, self.gain_margins
        return [
            {
                "level_1": float(self.levels[0][first]),
                "level_2": float(self.levels[1][second]),
                **{f"gain_{n + 1}": float(gains[n, first, second]) for n in (0, 1)},
                **{f"margin_{n + 1}": float(margins[n, first, second]) for n in (0, 1)},
            }
            for first, second in np.ndindex(gains.shape[1:])
        ]
