"""What a result says, as blocks of plain text that the terminal and HTML both can show.

Each ``report/<kind>.py`` has ``describe(result) -> list[Block]`` and, where there is a picture,
``figure(result) -> Figure``. Text is never markup, so names from users' files are safe in it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from colgame.common.findings import Finding
from colgame.common.intervals import Estimate


@dataclass(frozen=True)
class Lead:
    """The answer, which comes first."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Caution:
    """What may make the answer wrong, and must catch the eye. Pages set ``remedy`` apart."""

    text: str
    remedy: str = ""


@dataclass(frozen=True)
class Hint:
    """What to type next. A page's readers run no commands, so pages leave it out."""

    text: str


@dataclass(frozen=True)
class Command:
    """A line to be copied, which the terminal never breaks."""

    text: str


@dataclass(frozen=True)
class Grid:
    """A table. The first ``text_columns`` are set flush left, the numbers after them right.

    A row of a single cell is a heading for the rows below it. ``note`` is the table's key, and
    ``marked`` the position of the row that is advised.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    text_columns: int = 1
    note: str = ""
    marked: int | None = None


@dataclass(frozen=True)
class Bullets:
    """A list. Of a finding, pages show only the message."""

    title: str
    lines: Sequence[str | Finding]


@dataclass(frozen=True)
class Facts:
    """Sentences under a few short labels. Of a finding, pages show only the message."""

    rows: Mapping[str, Sequence[str | Finding]]


@dataclass(frozen=True)
class Bar:
    """A gain over training alone, with the ``score`` and the ``figure`` to print beside it.

    Attributes:
        role: "free", "advised", "unadvised" or "ceiling".
    """

    label: str
    role: str
    gain: Estimate
    score: str
    figure: str


@dataclass(frozen=True)
class Chart:
    """Bars in named groups, all on one scale, which begin at the gain ``start``."""

    title: str
    groups: Sequence[tuple[str, Sequence[Bar]]]
    start: float
    note: str

    def place(self, gain: float) -> float:
        """From 0 at the left edge to 1 at the right, where an unbounded interval ends."""
        gains = [bar.gain for _, bars in self.groups for bar in bars]
        ends = [end for one in gains for end in (one.low, one.mean, one.high) if math.isfinite(end)]
        left, right = self.start or min(ends), max(ends)
        return (min(max(gain, left), right) - left) / (right - left or 1)


Block = Lead | Paragraph | Caution | Hint | Command | Grid | Bullets | Facts | Chart
