"""The two-party terms, for any number of parties.

Each party is party 0 of a two-party ``Terms`` of its own, in which the partner stands for all
the others in its coalition. So its rivalry applies to the sum of their benefits.
"""

from collections.abc import Sequence

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.common.errors import ColgameError
from colgame.common.options import Numbers, number_list
from colgame.curves.guarantee import Guarantee
from colgame.game.payoffs import TIE, loss_of, worth
from colgame.game.terms import Terms, read_terms


def read_stakes(
    parties: Sequence[str], *, max_epsilon: float | None = None, **weights: Numbers | None
) -> tuple[Terms, ...]:
    """Each party's terms, from the options of ``read_terms`` with one value or one a party."""
    given = {
        name: _one_each(f"--{name.replace('_', '-')}", value, parties)
        for name, value in weights.items()
        if value is not None
    }
    return tuple(
        read_terms(max_epsilon=max_epsilon, **{name: each[n] for name, each in given.items()})  # type: ignore[arg-type]
        for n in range(len(parties))
    )


def allows(stakes: Sequence[Terms], guarantee: Guarantee) -> bool:
    limit = stakes[0].max_epsilon
    return limit is None or guarantee.epsilon <= limit * (1 + TIE)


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
    numbers = number_list(option, value)
    if len(numbers) not in (1, len(parties)):
        raise ColgameError(
            f"{option}: {value!r} holds {len(numbers)} numbers. Give one for all parties, or one "
            f"for each of the {len(parties)}, in this order: {', '.join(parties)}."
        )
    return numbers * (len(parties) // len(numbers))
