"""The options of the game. They are typed here since a plan stores them, to be solved again."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, TypedDict

from colgame.common.options import Numbers

Function = Callable[[float], float]
Functions = Function | Sequence[Function]
ErrorFunction = Callable[[float, float], tuple[float, float]]


class WeightOptions(TypedDict, total=False):
    privacy_weight: Annotated[Numbers | None, "What sharing unprotected data costs; 0.1."]
    accuracy_weight: Annotated[Numbers | None, "What a gain of 1, that is 100%, is worth; 100."]
    value_per_percent: Annotated[
        Numbers | None,
        'What a gain of 1% is worth in money, such as "100k", in place of ``accuracy_weight``. The '
        "other weights and costs are then money too.",
    ]
    currency: Annotated[str | None, 'The name of that money, such as "EUR".']
    fixed_cost: Annotated[Numbers | None, "The cost of taking part; 0."]
    rivalry: Annotated[Numbers | None, "What a gain of 1 for the partner costs; 0."]
    max_epsilon: Annotated[float | None, "Allow only levels that guarantee this epsilon or less."]


class RiskOptions(TypedDict, total=False):
    privacy_loss: Annotated[
        Functions | str | None,
        'What a level costs, as a share of the privacy weight: "paper", 1 - level, the default; '
        '"measured", the mean share of the attacks\' success that is left; the name of one attack; '
        "or a function of the level.",
    ]
    max_risk: Annotated[
        float | str | Mapping[str, float] | None,
        "Allow only levels at which no attack has a larger advantage; or a limit by attack.",
    ]
    same_level: Annotated[bool, "Consider only terms with the same level for all parties."]


class TermsOptions(WeightOptions, RiskOptions, total=False):
    benefit: Annotated[Functions | None, "A function of the gain, in place of max(0, gain)."]


class GameOptions(TermsOptions, total=False):
    mixed: Annotated[bool, "List mixed deals even if there is a pure one."]
    smooth: Annotated[bool, "Also solve the continuous game, on a surface fitted to the curves."]


class SolveOptions(GameOptions, total=False):
    error: Annotated[
        ErrorFunction | None,
        "A function of both levels that returns both scores together. The continuous game is then "
        "solved on it instead of a fitted surface.",
    ]
    seed: Annotated[int, "Of the resampling; 0."]


def overridden(stored: SolveOptions, given: SolveOptions) -> SolveOptions:
    """``stored`` with what is ``given``. One way to state a gain's worth replaces the other."""
    kept = stored.copy()
    if given.get("value_per_percent") is not None:
        kept.pop("accuracy_weight", None)
    if given.get("accuracy_weight") is not None:
        kept.pop("value_per_percent", None)
    return kept | given
