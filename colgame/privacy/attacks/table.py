"""The table of attacks."""

from colgame.privacy.attacks.attack import Attack
from colgame.privacy.attacks.linkage import Linkage
from colgame.privacy.attacks.membership import Membership
from colgame.privacy.attacks.values import Values

ATTACKS: dict[str, type[Attack]] = {one.name: one for one in (Linkage, Values, Membership)}
