"""The table of mechanisms, and which of them go with ratings and which with events."""

from functools import cache

from colgame.common.errors import ColgameError, WrongFeedback, unknown_choice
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
from colgame.privacy.suppression import EventSuppression, Suppression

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
_EVENT_SUPPRESSION = EventSuppression()
_co_occurrence = cache(CoOccurrence)  # both parties of a design then have the same object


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


def suited_pairs(
    pairs: list[MechanismPair], feedback: str, shared_items: int | None
) -> list[MechanismPair]:
    """The pairs as they run on this feedback, or an error if one cannot."""
    is_used = any(isinstance(one, CoOccurrence) for pair in pairs for one in pair)
    if shared_items is not None and not is_used:
        if feedback == "ratings":
            raise WrongFeedback(flag("shared_items"), feedback)
        raise ColgameError(
            f"{flag('shared_items')} is for {flag('mechanism', 'co-occurrence')}. Leave it out."
        )
    return [
        (_suited(first, feedback, shared_items), _suited(second, feedback, shared_items))
        for first, second in pairs
    ]


def _suited(mechanism: Mechanism, feedback: str, shared_items: int | None) -> Mechanism:
    if feedback not in mechanism.feedbacks:
        able = [name for name, one in MECHANISMS.items() if feedback in one.feedbacks]
        raise WrongFeedback(flag("mechanism", mechanism.name), feedback, able)
    if isinstance(mechanism, Suppression) and feedback == "events":
        return _EVENT_SUPPRESSION
    if isinstance(mechanism, CoOccurrence) and shared_items is not None:
        return _co_occurrence(shared_items)
    return mechanism
