"""What each party values, and how well it must be protected."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Unpack

from colgame.common.errors import ColgameError
from colgame.common.options import Numbers, number_list
from colgame.game.options import Function, Functions, TermsOptions

ACCURACY_WEIGHT = 100.0
PRIVACY_WEIGHT = 0.1
_LARGEST = 1e30  # keeps products of utilities finite

Pair = tuple[float, float]


@dataclass(frozen=True)
class Terms:
    """The utility of party n, with gain y_n at level p_n and a partner m, is

        u_n = B_n * b(y_n) - C_n * c(p_n) - F_n - R_n * b(y_m)

    and 0 if either party walks away (Pejó, Tang and Biczók, PoPETs 2019, plus the last two terms).

    Attributes:
        accuracy_weight: B.
        privacy_weight: C.
        fixed_cost: F, paid for taking part.
        rivalry: R, in the unit of B.
        max_epsilon: Levels with a larger epsilon, or with no guarantee, cannot be played.
        benefit: Each party's b; None stands for max(0, y).
        privacy_loss: Each party's c; None stands for 1 - p.
        defaulted: Which of "accuracy_weight" and "privacy_weight" the user did not give.
    """

    accuracy_weight: Pair
    privacy_weight: Pair
    fixed_cost: Pair
    rivalry: Pair
    max_epsilon: float | None
    benefit: tuple[Function, Function] | None = field(repr=False)
    privacy_loss: tuple[Function, Function] | None = field(repr=False)
    defaulted: tuple[str, ...]


def read_terms(**options: Unpack[TermsOptions]) -> Terms:
    """Check the options that state the terms, and pass over the others of ``solve``.

    >>> terms = read_terms(privacy_weight="1,2", fixed_cost=3)
    >>> terms.privacy_weight, terms.fixed_cost, terms.defaulted
    ((1.0, 2.0), (3.0, 3.0), ('accuracy_weight',))
    """
    weights = ("accuracy_weight", "privacy_weight")
    return Terms(
        accuracy_weight=_pair("--accuracy-weight", options.get("accuracy_weight"), ACCURACY_WEIGHT),
        privacy_weight=_pair("--privacy-weight", options.get("privacy_weight"), PRIVACY_WEIGHT),
        fixed_cost=_pair("--fixed-cost", options.get("fixed_cost"), 0.0),
        rivalry=_pair("--rivalry", options.get("rivalry"), 0.0),
        max_epsilon=_epsilon_limit(options.get("max_epsilon")),
        benefit=_functions("benefit", options.get("benefit")),
        privacy_loss=_functions("privacy_loss", options.get("privacy_loss")),
        defaulted=tuple(name for name in weights if options.get(name) is None),
    )


def _pair(option: str, value: Numbers | None, default: float) -> Pair:
    numbers = number_list(option, default if value is None else value)
    if len(numbers) > 2:
        raise ColgameError(
            f"{option}: {value!r} holds {len(numbers)} numbers. Give one for both parties, or "
            "one for each."
        )
    for number in numbers:
        if not 0 <= number <= _LARGEST:
            fault = "negative" if number < 0 else "too large"
            raise ColgameError(
                f"{option}: {number:g} is {fault}. Give a number from 0 to {_LARGEST:g}."
            )
    return numbers[0], numbers[-1]


def _epsilon_limit(value: float | None) -> float | None:
    if value is None:
        return None
    limit, *others = number_list("--max-epsilon", value)
    if others or limit <= 0:
        raise ColgameError(f"--max-epsilon: {value!r} is out of range. Give one number above 0.")
    return limit if math.isfinite(limit) else None


def _functions(option: str, value: Functions | None) -> tuple[Function, Function] | None:
    if value is None:
        return None
    pair = tuple(value) if isinstance(value, Sequence) else (value, value)
    if len(pair) != 2 or not all(map(callable, pair)):
        raise ColgameError(
            f"{option}: {value!r} cannot be called. Give a function of one number, or a pair "
            "of them, one for each party."
        )
    return pair[0], pair[1]
