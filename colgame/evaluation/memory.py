"""Refusing, before it starts, a job that cannot fit in memory."""

import psutil

from colgame.common import progress
from colgame.common.errors import TooLarge
from colgame.common.flags import flag

# Bytes for each rating in a task: its repeat's rows and the space to lay them out or noise them.
_TRIAL_BYTES = 30
_VERSION_BYTES = 3


def jobs_that_fit(
    jobs: int, *, rows: int, feedback: str, versions: int, learner_bytes: float
) -> int:
    """As many of ``jobs`` as can run at once."""
    each = rows * (_TRIAL_BYTES + _VERSION_BYTES * versions) + learner_bytes
    free = psutil.virtual_memory().available
    if each > free:
        less = "a log without its rarest items"
        if feedback == "ratings":
            less = f"fewer {flag('levels')} or {flag('factors')}, a lighter {flag('learner')}"
        raise TooLarge(
            f"This job needs about {each / 1e9:.1f} GB of memory for {rows:,} {feedback}, and "
            f"{free / 1e9:.1f} GB is free. Use a sample of the users, {less}, or larger machines "
            f"through {flag('scheduler')}."
        )
    fitting = min(jobs, int(free // each))
    if fitting < jobs:
        progress.note(f"Memory allows {fitting} of {jobs} jobs at once ({each / 1e9:.1f} GB each).")
    return fitting
