"""What each party values, and how well it must be protected."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Unpack

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.flags import flag
from colgame.common.options import Numbers, number_list
from colgame.curves.guarantee import UNITS
from colgame.game.measured_risk import LOSSES, Limit, MeasuredLoss, read_limit
from colgame.game.options import ACCURACY_WEIGHT, PRIVACY_WEIGHT, Function, Functions, TermsOptions

AMOUNTS = ("accuracy_weight", "privacy_weight", "fixed_cost", "rivalry", "value_per_percent")
_LARGEST = 1e30  # keeps products of utilities finite
_MULTIPLE = re.compile(r"(?<=\d)(k|m|bn)\b", re.IGNORECASE)
_EXPONENTS = {"k": "e3", "m": "e6", "bn": "e9"}
_GROUPED = re.compile(r"\d{1,3}(,\d{3})+")
_CURRENCY = re.compile(r"[^\d\s]{1,8}")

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
        privacy_loss: Each party's c; None stands for 1 - p. Until the terms meet curves, a
            measured loss is only its name.
        defaulted: Which of "accuracy_weight" and "privacy_weight" the user did not give.
        max_risk: Levels at which an attack achieves more cannot be played.
        same_level: Whether only equal levels may be agreed. A party can still leave them.
        value_per_percent: B / 100, where it was given so.
        protect: What all that is sent must protect, where the user said so.
    """

    accuracy_weight: Pair
    privacy_weight: Pair
    fixed_cost: Pair
    rivalry: Pair
    max_epsilon: float | None
    benefit: tuple[Function, Function] | None = field(repr=False)
    privacy_loss: tuple[Function, Function] | str | None = field(repr=False)
    defaulted: tuple[str, ...]
    max_risk: Limit | None = None
    same_level: bool = False
    value_per_percent: Pair | None = None
    currency: str | None = None
    protect: str | None = None

    @property
    def in_money(self) -> bool:
        """Whether the user said what a gain is worth, in either way."""
        return "accuracy_weight" not in self.defaulted

    @property
    def loss_name(self) -> str:
        """One of "default", "custom", "measured" and the name of an attack."""
        if self.privacy_loss is None or isinstance(self.privacy_loss, str):
            return self.privacy_loss or "default"
        first = self.privacy_loss[0]
        return first.name if isinstance(first, MeasuredLoss) else "custom"


def read_terms(**options: Unpack[TermsOptions]) -> Terms:
    """Check the options that state the terms, and pass over the others of ``solve``.

    >>> terms = read_terms(privacy_weight="1,2", fixed_cost=3)
    >>> terms.privacy_weight, terms.fixed_cost, terms.defaulted
    ((1.0, 2.0), (3.0, 3.0), ('accuracy_weight',))
    >>> read_terms(value_per_percent="100k,1.5M").accuracy_weight
    (10000000.0, 150000000.0)
    """
    worth = _value_per_percent(options)
    given = {
        "accuracy_weight": options.get("accuracy_weight") if worth is None else _times_100(worth),
        "privacy_weight": options.get("privacy_weight"),
    }
    return Terms(
        accuracy_weight=_pair(flag("accuracy_weight"), given["accuracy_weight"], ACCURACY_WEIGHT),
        privacy_weight=_pair(flag("privacy_weight"), options.get("privacy_weight"), PRIVACY_WEIGHT),
        fixed_cost=_pair(flag("fixed_cost"), options.get("fixed_cost"), 0.0),
        rivalry=_pair(flag("rivalry"), options.get("rivalry"), 0.0),
        max_epsilon=_epsilon_limit(options.get("max_epsilon"), options.get("protect")),
        benefit=_functions("benefit", options.get("benefit")),
        privacy_loss=_loss(options.get("privacy_loss")),
        defaulted=tuple(name for name, value in given.items() if value is None),
        max_risk=read_limit(options.get("max_risk")),
        same_level=bool(options.get("same_level")),
        value_per_percent=worth,
        currency=_currency(options),
        protect=_unit(options.get("protect")),
    )


def amounts(option: str, value: Numbers) -> tuple[float, ...]:
    """``number_list`` for money, where 100k is a thousand times 100 and 2M a million times 2."""
    if isinstance(value, str):
        # The released weights read "1,100" as two numbers, so only money is doubted.
        if option == flag("value_per_percent") and _GROUPED.fullmatch(value.strip()):
            raise ColgameError(
                f"{option}: {value!r} may be one amount or one for each party. Write 100k or "
                "100000 for one, and 100k,20k or 100.0,200.0 for two."
            )
        value = _MULTIPLE.sub(lambda found: _EXPONENTS[found[0].lower()], value)
    return number_list(option, value)


def _value_per_percent(options: TermsOptions) -> Pair | None:
    value = options.get("value_per_percent")
    if value is None:
        return None
    if options.get("accuracy_weight") is not None:
        raise ColgameError(
            f"{flag('value_per_percent')} and {flag('accuracy_weight')} say the same thing in two "
            "ways. Give one."
        )
    return _pair(flag("value_per_percent"), value, 0.0)


def _unit(protect: object) -> str | None:
    if protect is not None and protect not in UNITS:
        raise unknown_choice(flag("protect"), protect, UNITS)
    return None if protect is None else str(protect)


def _times_100(worth: Pair) -> Pair:
    return 100 * worth[0], 100 * worth[1]


def _currency(options: TermsOptions) -> str | None:
    name = options.get("currency")
    if name is None:
        return None
    if not isinstance(name, str) or not _CURRENCY.fullmatch(name) or not name.isprintable():
        raise ColgameError(
            f"{flag('currency')}: {name!r} is no currency. Give a code or sign, such as EUR."
        )
    if options.get("value_per_percent") is None and options.get("accuracy_weight") is None:
        raise ColgameError(
            f"{flag('currency', name)}: nothing says what a gain is worth. Add "
            f"{flag('value_per_percent')}, such as 100k."
        )
    return name


def _loss(value: Functions | str | None) -> tuple[Function, Function] | str | None:
    if not isinstance(value, str):
        return _functions("privacy_loss", value)
    if value not in LOSSES:
        raise unknown_choice(flag("privacy_loss"), value, LOSSES)
    return None if value == "paper" else value


def _pair(option: str, value: Numbers | None, default: float) -> Pair:
    numbers = amounts(option, default if value is None else value)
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


def _epsilon_limit(value: float | None, protect: str | None) -> float | None:
    if value is None:
        return None
    limit, *others = number_list(flag("max_epsilon"), value)
    if others or limit <= 0:
        raise ColgameError(
            f"{flag('max_epsilon')}: {value!r} is out of range. Give one number above 0."
        )
    if math.isinf(limit) and protect != "none":
        raise ColgameError(
            f"{flag('max_epsilon', limit)} guarantees nothing. Give a number, or "
            f"{flag('protect', 'none')} to allow raw data."
        )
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
