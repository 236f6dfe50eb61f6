"""What is assumed about a partner whose data is unseen."""

from dataclasses import dataclass, replace

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.flags import flag
from colgame.common.options import Numbers, number_list

ESTIMATORS = ("corrected", "plain")
SMALLEST, LARGEST = 0.01, 100.0
MOST_SIZES = 12


@dataclass(frozen=True)
class Partner:
    """The partner as the user described it. ``resemblance`` says what that amounts to.

    Attributes:
        size: Its number of users (items, under ``--by items``) relative to one's own.
        item_overlap: None where not given, since the default depends on ``--by``.
        user_overlap: Likewise.
    """

    size: float
    item_overlap: float | None = None
    user_overlap: float | None = None
    taste_shift: float = 0.0
    pessimistic: bool = False
    estimator: str = ESTIMATORS[0]


@dataclass(frozen=True)
class Resemblance:
    """How alike two parties are, worded for ``--by users``; else users and items change places.

    Attributes:
        common: The share of each party's items that the other has too.
        duplicated: The share of the smaller party's users whose ratings the other holds too.
        shifted: The share of the common items on which the parties' opinions are unrelated.
    """

    common: float = 1.0
    duplicated: float = 0.0
    shifted: float = 0.0


PESSIMISTIC = Resemblance(common=0.75, duplicated=0.2, shifted=0.05)


def read_partners(
    *,
    partner_size: Numbers | None = None,
    item_overlap: float | None = None,
    user_overlap: float | None = None,
    taste_shift: float | None = None,
    estimator: str | None = None,
) -> tuple[Partner, ...]:
    """The central case for each size; none where ``partner_size`` is not given."""
    details = {
        "item_overlap": item_overlap,
        "user_overlap": user_overlap,
        "taste_shift": taste_shift,
        "estimator": estimator,
    }
    if partner_size is None:
        for option, value in details.items():
            if value is not None:
                raise ColgameError(
                    f"{flag(option, value)} is about an unseen partner. Add its size, such as "
                    f"{flag('partner_size', 2)}, or leave it out."
                )
        return ()
    if estimator is not None and estimator not in ESTIMATORS:
        raise unknown_choice(flag("estimator"), estimator, ESTIMATORS)
    return tuple(
        Partner(
            size=size,
            item_overlap=_share(flag("item_overlap"), item_overlap),
            user_overlap=_share(flag("user_overlap"), user_overlap),
            taste_shift=_share(flag("taste_shift"), taste_shift) or 0.0,
            estimator=estimator or ESTIMATORS[0],
        )
        for size in _sizes(partner_size)
    )


def pessimistic_case(partner: Partner) -> Partner:
    """The same partner, less alike in each of the three ways of ``Resemblance``."""
    return replace(partner, pessimistic=True)


def resemblance(partner: Partner, by: str) -> Resemblance:
    """In the pessimistic case, ``PESSIMISTIC`` comes on top of what the user assumed."""
    overlaps = partner.item_overlap, partner.user_overlap
    common, duplicated = overlaps if by == "users" else overlaps[::-1]
    common, duplicated = 1.0 if common is None else common, duplicated or 0.0
    doubt = PESSIMISTIC if partner.pessimistic else Resemblance()
    return Resemblance(
        common=common * doubt.common,
        duplicated=duplicated + doubt.duplicated * (1 - duplicated),
        shifted=partner.taste_shift + doubt.shifted * (1 - partner.taste_shift),
    )


def spelled_out(partner: Partner, by: str) -> Partner:
    """For the record: ``partner`` with the shares that were in fact assumed."""
    alike = resemblance(partner, by)
    overlaps = alike.common, alike.duplicated
    items, users = overlaps if by == "users" else overlaps[::-1]
    return replace(partner, item_overlap=items, user_overlap=users, taste_shift=alike.shifted)


def _sizes(partner_size: Numbers) -> list[float]:
    sizes = list(dict.fromkeys(number_list(flag("partner_size"), partner_size)))
    for size in sizes:
        if not SMALLEST <= size <= LARGEST:
            raise ColgameError(
                f"{flag('partner_size')}: {size:g} is outside {SMALLEST:g} to {LARGEST:g}. Give "
                "the partner's size as a multiple of yours: 2 for twice as many users, 0.5 for "
                "half."
            )
    if len(sizes) > MOST_SIZES:
        raise ColgameError(
            f"{flag('partner_size')}: {len(sizes)} sizes are too many. Keep {MOST_SIZES}."
        )
    return sizes


def _share(option: str, value: float | None) -> float | None:
    if value is None:
        return None
    share, *more = number_list(option, value)
    if more or not 0 <= share <= 1:
        raise ColgameError(f"{option}: {value} is not a share. Give one number from 0 to 1.")
    return share
