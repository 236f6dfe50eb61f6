"""Which mechanisms go with ratings, and which with events."""

from functools import cache

from colgame.common.errors import ColgameError, WrongFeedback
from colgame.common.flags import flag
from colgame.privacy.co_occurrence import CoOccurrence
from colgame.privacy.mechanism import Mechanism
from colgame.privacy.mechanisms import MECHANISMS, MechanismPair
from colgame.privacy.suppression import EventSuppression, Suppression

_EVENT_SUPPRESSION = EventSuppression()
_co_occurrence = cache(CoOccurrence)  # both parties of a design then have the same object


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
