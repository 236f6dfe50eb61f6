"""The options of the game. They are typed here since a plan stores them, to be solved again."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypedDict

from colgame.common.options import Numbers

Function = Callable[[float], float]
Functions = Function | Sequence[Function]
ErrorFunction = Callable[[float, float], tuple[float, float]]


class WeightOptions(TypedDict, total=False):
    privacy_weight: Annotated[Numbers | None, "What sharing unprotected data costs; 0.1."]
    accuracy_weight: Annotated[Numbers | None, "What a gain of 1, that is 100%, is worth; 100."]
    fixed_cost: Annotated[Numbers | None, "The cost of taking part; 0."]
    rivalry: Annotated[Numbers | None, "What a gain of 1 for the partner costs; 0."]
    max_epsilon: Annotated[float | None, "Allow only levels that guarantee this epsilon or less."]


class TermsOptions(WeightOptions, total=False):
    benefit: Annotated[Functions | None, "A function of the gain, in place of max(0, gain)."]
    privacy_loss: Annotated[Functions | None, "A function of the level, in place of 1 - level."]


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
