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
from colgame.common.intervals import (
    NORMAL_QUANTILE,
    Estimate,
    SamplingError,
    reaches,
    replicates,
    t_quantile,
)
from colgame.common.stored import plain, to_json
from colgame.curves.baselines import ListScores, is_forward, list_scores
from colgame.curves.gain import Better, capped_gain, repeat_gains
from colgame.curves.guarantee import Guarantee
from colgame.curves.risk import Risk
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
        sampling_error: The luck of the sample in the mean gains, where it was measured.
        sampling_error_alone: The same for the mean scores alone.
        risk: What attacks achieve at each level, where they were run.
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
    sampling_error: SamplingError | None = field(default=None, repr=False)
    sampling_error_alone: SamplingError | None = field(default=None, repr=False)
    risk: Risk | None = field(default=None, repr=False)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return restored_findings(self.provenance)

    @property
    def arrangement(self) -> str:
        """Mechanism and protocol as the flags spell them; empty for curves measured elsewhere."""
        mechanisms = "/".join(name for name in dict.fromkeys(self.mechanisms) if name != "unknown")
        return f"{mechanisms}, {self.protocol}" if mechanisms else ""

    @property
    def feedback(self) -> str:
        return "events" if self.provenance.get("feedback") == "events" else "ratings"

    @property
    def popularity(self) -> tuple[float, float] | None:
        """On events, each party's score if it showed everyone its most popular items."""
        scores = list_scores(self.provenance, self.alone)
        return (scores.bestsellers[0], scores.bestsellers[1]) if scores else None

    @property
    def scores(self) -> ListScores | None:
        """On events: bestsellers, alone, and together with nothing protected."""
        scores = list_scores(self.provenance, self.alone)
        return scores and scores.after(self.gains[:, 0, 0].tolist())

    @property
    def is_forward(self) -> bool:
        """Whether the repeats are windows after calendar cuts."""
        return is_forward(self.provenance)

    @property
    def repeats(self) -> int:
        return len(self.alone)

    @property
    def repeat_gains(self) -> Floats:
        """Each repeat's gain, indexed as ``together``; 0 for a party with no task."""
        alone = self.alone[:, :, None, None]
        gains = repeat_gains(alone, self.together, self.better, forward=self.is_forward)
        return np.where(np.isnan(alone), 0.0, gains)

    @property
    def gains(self) -> Floats:
        """The mean gain, indexed [party, level of party 1, level of party 2]."""
        return self.repeat_gains.mean(axis=0)

    @property
    def has_intervals(self) -> bool:
        return self.repeats > 1 or self.sampling_error is not None

    @property
    def gain_replicates(self) -> Floats:
        """``repeat_gains``, or stand-ins whose spread includes the sampling error."""
        return replicates(self.repeat_gains, self.sampling_error)

    @property
    def gain_margins(self) -> Floats:
        """Half the width of each gain's 95% interval; NaN without intervals."""
        return self.margins_with(self.repeats)

    def margins_with(self, repeats: int) -> Floats:
        """The ``gain_margins`` that this many repeats are expected to give."""
        if not self.has_intervals:
            return np.full(self.together.shape[1:], np.nan)
        if self.sampling_error is None:
            standard_error = self.repeat_gains.std(axis=0, ddof=1) / np.sqrt(repeats)
            margins = t_quantile(repeats) * standard_error
        else:
            sources = reaches(self.repeat_gains, self.sampling_error, repeats)
            margins = np.linalg.norm(sources, axis=0)
        if self.estimator_error is None:
            return np.asarray(margins)
        return np.asarray(np.hypot(margins, NORMAL_QUANTILE * self.estimator_error))

    def gain(self, party: int, first: int, second: int) -> Estimate:
        """One party's gain where the two levels have the indices ``first`` and ``second``."""
        cell = party, first, second
        mean, margin = float(self.gains[cell]), float(self.gain_margins[cell])
        return capped_gain(Estimate(mean, mean - margin, mean + margin), self.better)

    def to_dict(self) -> dict[str, Any]:
        warnings = warnings_in(self.findings)
        scores = {"scores": plain(self.scores)} if self.scores else {}
        return {**file_content(self.kind, self), **scores, "warnings": warnings}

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
