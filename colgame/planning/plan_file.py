"""The keys of ``plan.json`` that are read back. Its solutions are worked out again."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from colgame.common.findings import Finding
from colgame.common.schema import Damage, Finite, one_for_each
from colgame.common.stored import StoredFile
from colgame.planning.choices import Choice
from colgame.planning.result import FORMAT, Plan, middle_size


@dataclass(frozen=True)
class StoredEstimate:
    mean: Finite | None
    low: Finite | None = None
    high: Finite | None = None


StoredPair = Annotated[list[StoredEstimate], one_for_each("party", 2)]


@dataclass(frozen=True)
class StoredScores:
    bestsellers: tuple[Finite, Finite]
    alone: tuple[Finite, Finite]
    period: tuple[str, str] | None


@dataclass(frozen=True)
class StoredConfirmation:
    curves_file: str
    levels: Annotated[list[Finite], one_for_each("party", 2)]
    repeats: Annotated[int, Meta(ge=1, le=10**6, description="a number of repeats")]
    gains: StoredPair
    segments: dict[str, StoredPair]
    ndcg_alone: StoredPair
    ndcg_change: StoredPair
    scores: StoredScores | None = None
    ceiling: StoredPair | None = None


@dataclass(frozen=True)
class StoredStrongCheck:
    curves_file: str
    levels: Annotated[list[Finite], one_for_each("party", 2)]
    repeats: int
    better_model: StoredPair
    partner: StoredPair | None
    retrained: bool


@dataclass(frozen=True)
class StoredArrangement:
    curves_file: Annotated[
        str, Meta(pattern=r"^[^/\\:\0]+$", description="the name of a file in this folder")
    ]
    partner_size: Finite | None
    pessimistic: bool


@dataclass(frozen=True, kw_only=True)
class PlanFile(StoredFile):
    kind: ClassVar[str] = Plan.kind
    newest_format: ClassVar[int] = FORMAT
    remedy: ClassVar[str] = "Run the plan again, or pass one of the curves files beside it."

    arrangements: Annotated[list[StoredArrangement], one_for_each("arrangement")]
    confirmation: StoredConfirmation | None
    strong_learner: StoredStrongCheck | None = None
    choices: list[Choice] | None = None
    protect: str
    game_options: dict[str, Any]
    preface: str
    assumptions: list[str]
    findings: list[Finding] | None = None
    command: str

    @property
    def options(self) -> dict[str, Any]:
        """``game_options``. Format 1 keeps ``protect`` apart from them, and has among them the
        limit of epsilon 10 that it implied, which is too high for values.
        """
        options, words = dict(self.game_options), self.command.split()
        if self.format == 1 and "--protect" in words:
            options["protect"] = self.protect
            if "--max-epsilon" not in words:
                options.pop("max_epsilon", None)
        return options

    def __post_init__(self) -> None:
        size = middle_size(one.partner_size for one in self.arrangements)
        if all(one.pessimistic for one in self.arrangements if one.partner_size == size):
            rule = "false for at least one arrangement of the middle partner size"
            raise Damage('"pessimistic"', True, rule)
