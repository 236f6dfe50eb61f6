"""What ``vertical`` finds."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from colgame.common.display import Result
from colgame.common.stored import plain
from colgame.curves.result import Curves
from colgame.federated.vertical.standings import Standings, as_dict, as_records
from colgame.game.solution import Solution

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Vertical(Result):
    """How each method does against training alone, and the game played on the privacy levels.

    Attributes:
        positive: The class that is told from the rest; None for a numeric label.
        users: How many the label holder has; ``aligned_users`` of them are the partner's too.
        solution: None where the privacy levels were not measured.
    """

    kind: ClassVar[str] = "vertical"

    standings: Standings = field(repr=False)
    label: str
    positive: str | None
    users: int
    aligned_users: int
    solution: Solution | None = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)

    @property
    def curves(self) -> Curves | None:
        return self.solution.curves if self.solution else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "kind": self.kind,
            "label": self.label,
            "positive": self.positive,
            "users": self.users,
            "aligned_users": self.aligned_users,
            **as_dict(self.standings),
            "solution": self.solution.to_dict() if self.solution else None,
            "notes": plain(self.notes),
        }

    def _records(self) -> list[dict[str, Any]]:
        return as_records(self.standings)
