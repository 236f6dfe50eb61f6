"""What the reader understood of several parties' data, and how well it fits together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from colgame.common.display import Result
from colgame.common.errors import unknown_choice
from colgame.common.findings import Finding, Noted, stored_findings, warnings_in
from colgame.common.flags import flag
from colgame.common.stored import plain
from colgame.data.checks.fit import check_fit
from colgame.data.dataset import Dataset
from colgame.data.inspection import Inspection, inspect_ratings
from colgame.data.matching import distinct_names, overlaps, sides_of
from colgame.data.parties import SIDES, check_feedback


@dataclass(frozen=True)
class PairSummary:
    """Two parties' ``shared`` IDs, and the correlations over them, corrected for sampling noise.

    A correlation is NaN where there is too little to tell. Affinity, for events, is how often two
    items have a user in common.
    """

    parties: tuple[str, str]
    shared: int
    popularity_correlation: float
    mean_correlation: float
    affinity_correlation: float = math.nan


@dataclass(frozen=True)
class JointInspection(Result, Noted):
    """Each party's ``Inspection``, and how well they fit.

    Attributes:
        common: What their IDs should have in common, "items" or "users".
        repeated_rows: How many rows are copies of another party's.
    """

    kind: ClassVar[str] = "joint_inspection"

    parties: tuple[Inspection, ...]
    common: str
    pairs: tuple[PairSummary, ...]
    repeated_rows: int
    findings: tuple[Finding, ...]

    def to_dict(self) -> dict[str, Any]:
        content = {
            "parties": [one.to_dict() for one in self.parties],
            "common": self.common,
            "pairs": plain(self.pairs),
            "repeated_rows": self.repeated_rows,
            **stored_findings(self.findings),
            "warnings": warnings_in(self.findings),
        }
        feedback = self.parties[0].to_dict().get("feedback")
        return {"feedback": feedback, **content} if feedback else content

    def _records(self) -> list[dict[str, Any]]:
        return plain(self.pairs)


def inspect_together(data: Sequence[Dataset], by: str) -> JointInspection:
    if by not in SIDES:
        raise unknown_choice(flag("by"), by, SIDES)
    check_feedback(data, by)
    names, common = distinct_names(data), SIDES[1 - SIDES.index(by)]
    shared = overlaps(names, sides_of(data, by)[1], common.removesuffix("s"), refuse=False)
    fit, parties = check_fit(names, data, by), tuple(map(inspect_ratings, data))
    pairs = tuple(
        PairSummary(
            (names[a], names[b]),
            one.shared,
            one.popularity.value,
            one.means.value,
            one.affinity.value,
        )
        for (a, b), one in fit.agreements.items()
    )
    own = (found.about(one.name) for one in parties for found in one.findings)
    return JointInspection(
        parties, common, pairs, fit.repeated_rows, (*shared, *fit.findings, *own)
    )
