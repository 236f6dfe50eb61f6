"""Which rows are tested: those after a date, whole baskets, or random ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.dataset import Dataset
from colgame.data.forward import Window, day_of, has_past, windows_of
from colgame.data.matching import by_party_column
from colgame.data.split import TEST_SHARE, basket_lots

HOLDOUTS = ("time", "baskets", "random")
_FEWEST_TESTED = 20
_WORTH_SAYING = 0.01


@dataclass(frozen=True)
class Holdout:
    """One of ``HOLDOUTS``. By time, repeat n is tested on window n."""

    kind: str = "random"
    windows: tuple[Window, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def is_forward(self) -> bool:
        return self.kind == "time"

    def period(self, repeats: range) -> tuple[str, str] | None:
        """The first and last day that these repeats test."""
        tested = self.windows[repeats.start : repeats.stop]
        return (day_of(tested[0].cut), day_of(tested[-1].end - 1)) if tested else None

    def are_apart(self, first: range, second: range) -> bool:
        """Whether the ``second`` repeats test nothing that the ``first`` did."""
        return not self.windows or self.windows[first[-1]].end <= self.windows[second[0]].cut


RANDOM = Holdout()


def choose_holdout(
    data: Sequence[Dataset], asked: str | None = None, repeats: int = 1, rounds: int = 1
) -> Holdout:
    """The one ``asked`` for; else random rows of ratings, and the best that a log allows.

    A plan has two ``rounds`` of repeats: one chooses a deal, and a later one confirms it.
    """
    if asked is not None and asked not in HOLDOUTS:
        raise unknown_choice(flag("holdout"), asked, HOLDOUTS)
    is_log = data[0].feedback == "events"
    if not is_log and asked in (None, "random"):
        return RANDOM
    if len(data) == 1 and data[0].parties is not None:
        data = by_party_column(data[0])
    windows, fault = _windows(data, repeats, rounds)
    if asked in (None, "time") and not fault:
        return Holdout("time", windows, _on_windows(data, windows))
    if asked == "time":
        raise ColgameError(
            f"{flag('holdout', 'time')}: {fault}. Name the column of dates with "
            f"{flag('time_column')}, or use {flag('holdout', 'baskets')} or "
            f"{flag('holdout', 'random')}."
        )
    lacking = [one.name for one in data if not _has_baskets(one)]
    if asked == "baskets" and lacking:
        raise ColgameError(
            f"{flag('holdout', 'baskets')}: hardly a user of {lacking[0]} has two baskets or "
            f"dates. Name their column with {flag('time_column')}, or use "
            f"{flag('holdout', 'random')}."
        )
    kind = asked or ("random" if lacking else "baskets")
    return Holdout(kind, findings=(_not_forward(kind, fault),) * is_log)


def _windows(data: Sequence[Dataset], repeats: int, rounds: int) -> tuple[tuple[Window, ...], str]:
    """The windows, and why they cannot be tested, if so."""
    for one in data:
        if one.times is None:
            return (), f"{one.name} has no dates"
    if not (windows := windows_of(data, repeats, rounds)):
        return (), "the data has too few dates in a period that all parties cover"
    for one in data:
        if sum(_rows_in(one, window)[0] for window in set(windows)) < _FEWEST_TESTED:
            return (), f"hardly a user of {one.name} comes back after {day_of(windows[0].cut)}"
    return windows, ""


def _rows_in(data: Dataset, window: Window) -> tuple[int, int]:
    """How many rows are of users with a past, and how many of newcomers."""
    assert data.times is not None
    inside = (window.cut <= data.times) & (data.times < window.end)
    tested = int(np.sum(inside & has_past(data.users, data.times, window.cut)))
    return tested, int(inside.sum()) - tested


def _on_windows(data: Sequence[Dataset], windows: Sequence[Window]) -> tuple[Finding, ...]:
    distinct, end, found = {one.cut: one for one in windows}.values(), windows[-1].end, []
    tested, new = np.sum([_rows_in(one, window) for one in data for window in distinct], axis=0)
    if new:
        message = (
            f"Users with no row before a cut have {new / (tested + new):.0%} of the rows after it. "
            "They are not scored, and no gain holds for them"
        )
        served = ": they get the bestsellers." if data[0].feedback == "events" else "."
        found.append(Finding("newcomers", message + served))
    if len(distinct) < len(windows):
        message = (
            f"The dates allow only {len(distinct)} of {len(windows)} windows, so some are tested "
            "again, and the intervals say little of how the gain changes with time."
        )
        found.append(Finding("few-windows", message, "warning"))
    for one in data:
        if one.times is not None and (late := np.mean(one.times >= end)) > _WORTH_SAYING:
            message = (
                f"The test ends on {day_of(end - 1)}, with the first log to end. That leaves out "
                f"the latest {late:.0%} of {one.name}."
            )
            found.append(Finding("periods-differ", message))
    return tuple(found)


def _has_baskets(data: Dataset) -> bool:
    if (baskets := data.times if data.baskets is None else data.baskets) is None:
        return False
    lots = basket_lots(data.users, baskets, np.linspace(0, 1, len(data.user_ids), endpoint=False))
    return bool(np.sum(lots < TEST_SHARE) >= max(_FEWEST_TESTED, TEST_SHARE * len(data) / 10))


def _not_forward(kind: str, fault: str) -> Finding:
    held_out = "each user's last baskets" if kind == "baskets" else "random pairs"
    return Finding(
        "not-forward",
        f"The test holds out {held_out}{fault and f', since {fault}'}. Models then learn from the "
        "future and know nothing of what sells now, so scores and gains can be several times those "
        "that lists would reach.",
        "warning",
        f"For figures to sign, use a log with dates and {flag('holdout', 'time')}.",
    )
