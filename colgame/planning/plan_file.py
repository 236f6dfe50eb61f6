"""The keys of ``plan.json`` that are read back. Its solutions are worked out again."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from colgame.common.findings import Finding
from colgame.common.schema import Finite, one_for_each
from colgame.common.stored import StoredFile
from colgame.planning.result import FORMAT, Plan


@dataclass(frozen=True)
class StoredEstimate:
    mean: Finite | None
    low: Finite | None = None
    high: Finite | None = None


StoredPair = Annotated[list[StoredEstimate], one_for_each("party", 2)]


@dataclass(frozen=True)
class StoredConfirmation:
    curves_file: str
    levels: Annotated[list[Finite], one_for_each("party", 2)]
    repeats: int
    gains: StoredPair
    segments: dict[str, StoredPair]
    ndcg_alone: StoredPair
    ndcg_change: StoredPair


@dataclass(frozen=True)
class StoredArrangement:
    curves_file: Annotated[
        str, Meta(pattern=r"^[^/\\:\0]+$", description="the name of a file in this folder")
    ]
    eligible: bool
    partner_size: Finite | None
    pessimistic: bool


@dataclass(frozen=True, kw_only=True)
class PlanFile(StoredFile):
    kind: ClassVar[str] = Plan.kind
    newest_format: ClassVar[int] = FORMAT
    remedy: ClassVar[str] = "Run the plan again, or pass one of the curves files beside it."

    arrangements: Annotated[list[StoredArrangement], one_for_each("arrangement")]
    confirmation: StoredConfirmation | None
    protect: str
    game_options: dict[str, Any]
    preface: str
    assumptions: list[str]
    findings: list[Finding] | None = None
    command: str
