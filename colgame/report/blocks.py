"""What a result says, as blocks of plain text that the terminal and HTML both can show.

Each ``report/<kind>.py`` has ``describe(result) -> list[Block]`` and, where there is a picture,
``figure(result) -> Figure``. Text is never markup, so names from users' files are safe in it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from colgame.common.findings import Finding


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


Block = Lead | Paragraph | Caution | Hint | Command | Grid | Bullets
