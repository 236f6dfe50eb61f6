"""What may be sent. Unless the user says otherwise, nothing goes without a guarantee."""

import math
from dataclasses import dataclass

from colgame.curves.guarantee import UNITS, Guarantee, covers
from colgame.game.terms import Terms

PEOPLE_EPSILON = 10.0
VALUES_EPSILON = 3.0  # lower, since people can be recognised whatever the epsilon
_ROUNDING = 1 + 1e-9


@dataclass(frozen=True)
class Limits:
    """The weakest guarantee under which a party may send.

    Attributes:
        protect: One of ``UNITS``. Only "none" lets a party send without a guarantee.
        max_epsilon: The user's own limit, which replaces the usual ones.
        on_risk: Whether the user limited the attacks too, which the game sees to.
    """

    protect: str
    max_epsilon: float | None = None
    on_risk: bool = False

    def epsilon_for(self, unit: str) -> float:
        if self.max_epsilon is not None:
            return self.max_epsilon
        if self.protect == "none":
            return math.inf
        return PEOPLE_EPSILON if unit == "user" else VALUES_EPSILON

    def protects(self, guarantee: Guarantee) -> bool:
        """Whatever its epsilon. A vertical party's labels and rows count as values."""
        return covers(guarantee.unit if guarantee.unit in UNITS else "value", self.protect)

    def admit(self, guarantee: Guarantee) -> bool:
        limit = self.epsilon_for(guarantee.unit)
        return self.protects(guarantee) and guarantee.epsilon <= limit * _ROUNDING


def limits_for(feedback: str, terms: Terms) -> Limits:
    """Events have no values to hide, so there whole people are protected by default."""
    protect = terms.protect or ("user" if feedback == "events" else "value")
    return Limits(protect, terms.max_epsilon, terms.max_risk is not None)
