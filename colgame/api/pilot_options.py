"""The options of a pilot's steps, and their checks."""

from typing import Annotated, Any, TypedDict, get_args

import msgspec

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.options import number_list, pick
from colgame.data.options import ReaderOptions
from colgame.pilot.card import MOST_EPSILON, Protection, SiteName
from colgame.pilot.gains import DeclaredWeights
from colgame.pilot.ledger import Ledger

_LEAST_CAP = 0.1


class OpenOptions(ReaderOptions, total=False):
    catalogue: Annotated[
        object, "Item IDs that are public anyway, as a file or a list; those with many users."
    ]
    protect: Annotated[str, '"user", or "value" to share ratings under pseudonyms; "user".']
    card_epsilon: Annotated[float, "What the card spends; a tenth of the cap, up to 0.8."]
    item_map: Annotated[object, "A table of your item IDs, and the partner's beside them; none."]


class DeclaredOptions(TypedDict, total=False):
    privacy_weight: Annotated[float | str, "What sharing unprotected would cost you; undeclared."]
    accuracy_weight: Annotated[float | str, "What a gain of 1, or 100%, is worth to you; likewise."]
    value_per_percent: Annotated[float | str, 'The same for a gain of 1%, such as "100k".']
    fixed_cost: Annotated[float | str, "Your cost of taking part; undeclared."]
    rivalry: Annotated[float | str, "What a gain of 1 for the partner costs you; likewise."]
    currency: Annotated[str, 'The name of the money that these are in, such as "EUR".']


def blank_ledger(name: str, protect: Any, max_epsilon: float) -> Ledger:
    if protect not in get_args(Protection):
        raise unknown_choice("--protect", protect, get_args(Protection))
    try:
        msgspec.convert(name, SiteName)
    except (msgspec.ValidationError, UnicodeEncodeError):
        raise ColgameError(
            f"--name: {name!r} will not do. Give up to 60 characters, starting with a letter."
        ) from None
    cap = number_between("--max-epsilon", max_epsilon, _LEAST_CAP, MOST_EPSILON)
    return Ledger(
        format=Ledger.newest_format,
        name=name,
        protect=protect,
        max_epsilon=cap,
        editions=[],
        contacts=[],
        sent=[],
        received=[],
    )


def declared_weights(options: DeclaredOptions) -> DeclaredWeights:
    from colgame.game.options import TermsOptions
    from colgame.game.terms import ACCURACY_WEIGHT, read_terms

    # A site that gains nothing may still name the money that its costs are in.
    has_value = options.keys() & {"accuracy_weight", "value_per_percent"}
    stand_in = {} if has_value else {"accuracy_weight": ACCURACY_WEIGHT}
    terms = read_terms(**pick({**options, **stand_in}, TermsOptions))
    given: dict[str, Any] = {"currency": terms.currency}
    for name in options.keys() - {"currency"}:
        field = "accuracy_weight" if name == "value_per_percent" else name
        given[field], other = getattr(terms, field)
        if other != given[field]:
            raise ColgameError(
                f"--{name.replace('_', '-')}: give one amount, your own, such as 1500 or 1.5k."
            )
    return DeclaredWeights(**given)


def number_between(flag: str, value: Any, low: float, high: float) -> float:
    number, *more = number_list(flag, value)
    if more or not low <= number <= high:
        most = f" to {high:g}" if high < 1e9 else " up"
        raise ColgameError(f"{flag}: {value} is out of range. Give one number from {low:g}{most}.")
    return number
