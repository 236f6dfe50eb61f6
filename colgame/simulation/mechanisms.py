"""The table of mechanisms."""

from colgame.common.errors import unknown_choice
from colgame.privacy.bounded_dp import BoundedDp
from colgame.privacy.custom import CustomMechanism
from colgame.privacy.mechanism import Mechanism
from colgame.privacy.randomized_response import RandomizedResponse
from colgame.privacy.suppression import Suppression
from colgame.simulation.dp_als import DpAls
from colgame.simulation.dp_sgd import DpSgd

MECHANISMS: dict[str, Mechanism] = {
    one.name: one
    for one in (
        Suppression(),
        BoundedDp(),
        RandomizedResponse(),
        DpSgd(),
        DpAls(),
    )
}


def choose_mechanism(mechanism: object) -> Mechanism:
    """``mechanism`` is a name, or the user's own object."""
    if isinstance(mechanism, str):
        if mechanism not in MECHANISMS:
            raise unknown_choice("--mechanism", mechanism, MECHANISMS)
        chosen = MECHANISMS[mechanism]
    else:
        chosen = mechanism if isinstance(mechanism, Mechanism) else CustomMechanism(mechanism)
    chosen.check()
    return chosen
