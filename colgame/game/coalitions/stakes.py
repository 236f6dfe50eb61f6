"""The two-party terms, for any number of parties.

Each party is party 0 of a two-party ``Terms`` of its own, in which the partner stands for all
the others in its coalition. So its rivalry applies to the sum of their benefits.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack, cast

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.options import Numbers, pick
from colgame.curves.coalitions import CoalitionErrors
from colgame.curves.guarantee import Guarantee
from colgame.game.limits import Limits, limits_for
from colgame.game.measured_risk import measured_loss, within
from colgame.game.options import TermsOptions
from colgame.game.payoffs import loss_of, worth
from colgame.game.terms import AMOUNTS, Terms, amounts, read_terms


def read_stakes(parties: Sequence[str], **options: Unpack[TermsOptions]) -> tuple[Terms, ...]:
    """Each party's terms, from the options of ``read_terms`` with one value or one a party."""
    given = {
        name: _one_each(flag(name), cast(Numbers, value), parties)
        for name, value in options.items()
        if name in AMOUNTS and value is not None
    }
    own = ({name: each[n] for name, each in given.items()} for n in range(len(parties)))
    return tuple(read_terms(**pick({**options, **one}, TermsOptions)) for one in own)


def with_measured_losses(stakes: Sequence[Terms], measured: CoalitionErrors) -> Sequence[Terms]:
    if not isinstance(name := stakes[0].privacy_loss, str):
        return stakes
    losses = (
        measured_loss(name, measured.risk, n, measured.all_levels) for n in range(len(stakes))
    )
    return [
        replace(terms, privacy_loss=(loss, loss))
        for terms, loss in zip(stakes, losses, strict=True)
    ]


def allowed_levels(stakes: Sequence[Terms], measured: CoalitionErrors) -> Mask:
    """Who may play which of ``measured.all_levels``, as [party, level]."""
    guaranteed = [allows(stakes, guarantee) for guarantee in measured.guarantees]
    limit, count = stakes[0].max_risk, len(guaranteed)
    return (
        np.array([within(limit, measured.risk, n, count) for n in range(len(stakes))]) & guaranteed
    )


def limits_of(terms: Terms, measured: CoalitionErrors) -> Limits:
    return limits_for(str(measured.provenance.get("feedback")), terms)


def allows(stakes: Sequence[Terms], guarantee: Guarantee) -> bool:
    return Limits("none", stakes[0].max_epsilon).admit(guarantee)


def utilities_of(
    stakes: Sequence[Terms], benefits: Floats, levels: Floats, sharing: Mask
) -> Floats:
    """Utilities, from arrays that end in the party's axis; 0 for a party that is not sharing."""
    others = benefits.sum(axis=-1, keepdims=True) - benefits
    utilities = [
        worth(terms, 0, np.array([benefits[..., n], others[..., n]]))
        - terms.privacy_weight[0] * loss_of(terms, 0, levels[..., n])
        for n, terms in enumerate(stakes)
    ]
    return np.where(sharing, np.stack(utilities, axis=-1), 0.0)


def _one_each(option: str, value: Numbers, parties: Sequence[str]) -> tuple[float, ...]:
    numbers = amounts(option, value)
    if len(numbers) not in (1, len(parties)):
        raise ColgameError(
            f"{option}: {value!r} holds {len(numbers)} numbers. Give one for all parties, or one "
            f"for each of the {len(parties)}, in this order: {', '.join(parties)}."
        )
    return numbers * (len(parties) // len(numbers))
