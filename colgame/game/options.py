"""The options of the game. They are declared here since a plan stores them, to be solved again."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, TypedDict

from colgame.common.options import Numbers, Option, Topic

Function = Callable[[float], float]
Functions = Function | Sequence[Function]
ErrorFunction = Callable[[float, float], tuple[float, float]]

ACCURACY_WEIGHT = 100.0
PRIVACY_WEIGHT = 0.1


class WeightOptions(TypedDict, total=False):
    value_per_percent: Annotated[
        Numbers | None,
        Option(
            Topic.WORTH,
            "What a gain of 1% is worth in money, such as 100k. The other weights and costs are "
            "then money too.",
            "AMOUNT",
        ),
    ]
    currency: Annotated[
        str | None, Option(Topic.WORTH, "The name of that money, such as EUR.", "NAME")
    ]
    privacy_weight: Annotated[
        Numbers | None,
        Option(
            Topic.WORTH,
            "What sharing unprotected data costs. Unless you say what a gain is worth, this is "
            "the percent of gain that would just pay for it.",
            "AMOUNT",
            default=PRIVACY_WEIGHT,
        ),
    ]
    accuracy_weight: Annotated[
        Numbers | None,
        Option(
            Topic.WORTH,
            "What a gain of 100% is worth, in place of {value_per_percent}.",
            "AMOUNT",
            default=ACCURACY_WEIGHT,
        ),
    ]
    fixed_cost: Annotated[
        Numbers | None, Option(Topic.WORTH, "What taking part costs.", "AMOUNT", default=0.0)
    ]
    rivalry: Annotated[
        Numbers | None,
        Option(Topic.WORTH, "What a gain of 100% for the partner costs.", "AMOUNT", default=0.0),
    ]


class ProtectionOptions(TypedDict, total=False):
    protect: Annotated[
        str | None,
        Option(
            Topic.PROTECTION,
            "What anything that is sent must protect: a rating's value, each whole rating, or "
            "each whole user. Only none lets a decision send without a guarantee.",
            choices=("none", "value", "rating", "user"),
            otherwise="value for ratings, user for events",
        ),
    ]
    max_epsilon: Annotated[
        float | None,
        Option(
            Topic.PROTECTION,
            "The largest epsilon at which anything is sent.",
            "E",
            otherwise="10 where people are protected, 3 where only values are",
        ),
    ]


class RiskOptions(TypedDict, total=False):
    max_risk: Annotated[
        float | str | Mapping[str, float] | None,
        Option(
            Topic.PROTECTION,
            "Allow only levels at which no attack has a larger advantage, from 0 to 1. Or limit "
            "some attacks, as linkage=0.2,values=0.5.",
            "R",
        ),
    ]
    privacy_loss: Annotated[
        Functions | str | None,
        Option(
            Topic.WORTH,
            "The share of {privacy_weight} that a level costs: paper is 1 - level, and measured "
            "is the mean share of the attacks' success that it leaves. Or name one attack: "
            "linkage, values or membership.",
            "NAME",
            default="paper",
            python="Or a function of the level.",
        ),
    ]
    same_level: Annotated[
        bool, Option(Topic.GAME, "Consider only equal levels for all parties.", default=False)
    ]


class TermsOptions(WeightOptions, ProtectionOptions, RiskOptions, total=False):
    benefit: Annotated[
        Functions | None,
        Option(Topic.WORTH, "A function of the gain, in place of max(0, gain).", python_only=True),
    ]


class GameOptions(TermsOptions, total=False):
    mixed: Annotated[
        bool, Option(Topic.GAME, "List mixed deals even if there is a pure one.", default=False)
    ]
    smooth: Annotated[
        bool,
        Option(Topic.GAME, "Also solve between the levels, on a fitted surface.", default=False),
    ]


class SeedOptions(TypedDict, total=False):
    seed: Annotated[int, Option(Topic.RUN, "The seed of all random draws.", "N", default=0)]


class SolveOptions(GameOptions, SeedOptions, total=False):
    error: Annotated[
        ErrorFunction | None,
        Option(
            Topic.GAME,
            "A function of both levels that returns both scores together. The continuous game is "
            "then solved on it instead of a fitted surface.",
            python_only=True,
        ),
    ]


def overridden(stored: SolveOptions, given: SolveOptions) -> SolveOptions:
    """``stored`` with what is ``given``. One way to state a gain's worth replaces the other."""
    kept = stored.copy()
    if given.get("value_per_percent") is not None:
        kept.pop("accuracy_weight", None)
    if given.get("accuracy_weight") is not None:
        kept.pop("value_per_percent", None)
    return kept | given
