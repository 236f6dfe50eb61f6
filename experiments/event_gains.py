"""What a partner brings forward in time, what a release keeps of it, and how sure that is.

Name "kept", "markets", "controls" or "coverage" to run only that part.
"""

import sys
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from colgame.common.intervals import NORMAL_QUANTILE, mean_interval, ratio_interval, sampling_error
from colgame.common.streams import stream
from colgame.data.forward import Window
from colgame.data.holdout import Holdout
from colgame.data.parties import Parties
from colgame.data.reading.canonical import only
from colgame.privacy.mechanism import levels_at
from experiments.dated import (
    LOGS,
    MARKETS,
    PAGE,
    before,
    forward,
    gains,
    last_tenth,
    log_of,
    replicates,
)
from experiments.shared import markdown_table, publish

SPLIT = "1:8"


@dataclass(frozen=True, eq=False)
class Shuffled(Parties):
    """A control: the sender's items change names."""

    def trial(self, seed, repeat):
        trial = super().trial(seed, repeat).without_validation_rows()
        own, sent = trial.training
        names = trial.setup.stream("names").permutation(trial.setup.catalogue.unknown_item)
        sent = replace(sent, items=names[sent.items].astype(np.int32))
        return replace(trial, training=(own, sent))


@dataclass(frozen=True, eq=False)
class Echoed(Parties):
    """A control: the sender's users are copies of the receiver's."""

    def trial(self, seed, repeat):
        trial = super().trial(seed, repeat).without_validation_rows()
        own, users = trial.training[0], trial.setup.catalogue.user_count
        setup = replace(trial.setup, catalogue=replace(trial.setup.catalogue, user_count=2 * users))
        return replace(trial, setup=setup, training=(own, replace(own, users=own.users + users)))


def with_margin(estimate):
    if np.isinf(estimate.high):
        return "unclear"
    return f"{round(100 * estimate.mean)}±{50 * (estimate.high - estimate.low):.0f}"


def kept():
    rows, shares = [], []
    for name in LOGS:
        alone, found = gains(forward(log_of(name), split=SPLIT), levels_at(10, 3))
        each = replicates(found)
        share = ratio_interval(each[1], each[0])
        shares += [share.mean] * (mean_interval(each[0]).low > 0)
        rows.append([name, f"{alone:.4f}", *map(with_margin, [*map(mean_interval, each), share])])
        print(rows[-1], flush=True)
    header = ["Small party at 1:8", "Alone", "Unprotected, %", "Epsilon 10", "3", "Kept at 10, %"]
    mean = f"Of the {len(shares)} clear gains, epsilon 10 keeps {np.mean(shares):.0%} on average."
    publish(PAGE, "event-gains", f"{markdown_table(header, rows)}\n\n{mean}")


def markets():
    rows = []
    for own in MARKETS:
        cells = []
        for other in MARKETS:
            each = []
            if other != own:
                each = replicates(gains(forward(log_of(own), log_of(other)), levels_at(10))[1])
            cells.append(" / ".join(with_margin(mean_interval(one)) for one in each))
        rows.append([own, *cells])
        print(rows[-1], flush=True)
    header = ["Gain in %, unprotected / at epsilon 10", *(f"with {name}" for name in MARKETS)]
    publish(PAGE, "event-markets", markdown_table(header, rows))


def controls():
    counts = []
    for control in (Shuffled, Echoed):
        useful = []
        for name in LOGS | MARKETS:
            parties = forward(log_of(name), split=SPLIT if name in LOGS else "1:2")
            found = [
                *map(mean_interval, replicates(gains(control(**vars(parties)), levels_at(10))[1]))
            ]
            useful += [one.low > 0 for one in found]
            print(control.__name__, name, *map(with_margin, found), flush=True)
        counts.append(f"{sum(useful)} of {len(useful)}")
    text = "Called useful: shuffled items in {} cases, and copies of one's own users in {}."
    publish(PAGE, "event-controls", text.format(*counts))


def pairs_of_logs():
    yield from ((f"{a} with {b}", log_of(a), log_of(b)) for a, b in permutations(MARKETS, 2))
    for name in LOGS:
        log = log_of(name)
        is_own = stream(0, "ninths").permutation(len(log.user_ids))[log.users] % 9 == 0
        yield name, only(log, is_own), only(log, ~is_own)


def coverage():
    """The interval from the first nine tenths, against the gain in the last and its own noise."""
    covered = {"markets": [], "ninths": []}
    for name, *logs in pairs_of_logs():
        cut, end = last_tenth(logs[0]), int(logs[0].times.max()) + 1
        _, earlier = gains(forward(*(before(one, cut) for one in logs)), levels_at(10))
        _, later = gains(
            forward(*logs, holdout=Holdout("time", (Window(cut, end),))), levels_at(10)
        )
        noises = NORMAL_QUANTILE * np.linalg.norm(sampling_error(later).components, axis=0)
        for each, gain, noise in zip(replicates(earlier), later[0, 0], noises, strict=True):
            claim = mean_interval(each)
            holds = abs(gain - claim.mean) <= np.hypot(claim.high - claim.mean, noise)
            covered["ninths" if name in LOGS else "markets"].append(holds)
            print(
                name, with_margin(claim), f"{100 * gain:.0f}±{100 * noise:.0f}", holds, flush=True
            )
    shown = [f"{sum(own)} of {len(own)}" for own in covered.values()]
    text = (
        "The interval holds the next window's gain in {} cases between markets, and in {} at 1:8."
    )
    publish(PAGE, "forward-coverage", text.format(*shown))


if __name__ == "__main__":
    for part in (kept, markets, controls, coverage):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
