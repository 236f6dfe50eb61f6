"""A log from which nothing can be learnt about which items go together."""

import numpy as np

from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.ratings import Ratings

_FEWEST_USERS, _ENOUGH_USERS, _LEAST_SHARE = 10, 1000, 0.05


def thin_log(events: Ratings) -> Finding | None:
    """A finding if hardly anyone has two items: one to learn from, and one to predict."""
    counts = np.bincount(events.users)
    users, with_two = np.count_nonzero(counts), int(np.sum(counts > 1))
    if with_two >= np.clip(_LEAST_SHARE * users, _FEWEST_USERS, _ENOUGH_USERS):
        return None
    return Finding(
        "thin-log",
        f"Only {with_two:,} of {users:,} users have two or more items, so there is next to "
        "nothing to learn or to test on.",
        "serious",
        remedy=f"Check that {flag('user_column')} names people, not orders or visits, or use a "
        "longer log with more event types.",
    )
