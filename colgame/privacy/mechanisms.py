"""The table of mechanisms."""

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.flags import flag
from colgame.curves.guarantee import UNITS
from colgame.privacy.binned_response import BinnedResponse
from colgame.privacy.bounded_dp import BoundedDp
from colgame.privacy.co_occurrence import CoOccurrence
from colgame.privacy.custom import CustomMechanism
from colgame.privacy.dp_als import DpAls
from colgame.privacy.dp_sgd import DpSgd
from colgame.privacy.mechanism import Mechanism
from colgame.privacy.randomized_response import RandomizedResponse
from colgame.privacy.suppression import Suppression

MechanismPair = tuple[Mechanism, Mechanism]

MECHANISMS: dict[str, Mechanism] = {
    one.name: one
    for one in (
        Suppression(),
        BoundedDp(),
        RandomizedResponse(),
        BinnedResponse(),
        DpSgd(),
        DpAls(),
        CoOccurrence(),
    )
}


def choose_mechanism(mechanism: object) -> Mechanism:
    """``mechanism`` is a name, or the user's own object."""
    if not isinstance(mechanism, str):
        return mechanism if isinstance(mechanism, Mechanism) else CustomMechanism(mechanism)
    if mechanism not in MECHANISMS:
        raise unknown_choice(flag("mechanism"), mechanism, MECHANISMS)
    return MECHANISMS[mechanism]


def choose_pair(mechanism: object) -> MechanismPair:
    """One for both parties, or one for each: "first:second", or a pair of names or objects."""
    each: list[object]
    if isinstance(mechanism, str):
        each = [name.strip() for name in mechanism.split(":")]
    else:
        each = list(mechanism) if isinstance(mechanism, list | tuple) else [mechanism]
    if len(each) not in (1, 2):
        raise ColgameError(
            f"{flag('mechanism')}: {mechanism!r} names {len(each)} mechanisms for two parties. "
            "Give one for both, or one for each, such as suppression:bounded-dp."
        )
    chosen = [choose_mechanism(one) for one in each]
    return chosen[0], chosen[-1]


def unit_of(pair: MechanismPair) -> str:
    """What both can protect."""
    return min((one.unit for one in pair), key=UNITS.index)
