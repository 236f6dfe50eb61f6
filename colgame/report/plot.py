"""One picture of curves, or of the game played on them, and the numbers behind it."""

import csv
import io
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from matplotlib.figure import Figure

from colgame.common.display import Result
from colgame.common.files import csv_cell, write_atomically
from colgame.common.findings import Finding, warnings_in
from colgame.common.stored import plain
from colgame.report.blocks import Block, Lead, Paragraph
from colgame.report.canvas import PICTURE_FORMATS, save_figure
from colgame.report.plots.kinds import KINDS
from colgame.report.plots.layout import resize
from colgame.report.plots.subjects import Row, Solved
from colgame.report.words import notes

FORMAT = 1
FILE_TYPES = (*PICTURE_FORMATS, "csv")


@dataclass(frozen=True, eq=False)
class Plot(Result):
    """A picture and its numbers. ``to_frame()`` gives the numbers.

    Attributes:
        name: The kind of plot.
        file: Where it was written, if anywhere.
    """

    kind: ClassVar[str] = "plot"

    name: str
    file: Path | None
    _subjects: list[Solved] = field(repr=False)
    _size: tuple[float, float | None] | None = field(default=None, repr=False)

    @cached_property
    def figure(self) -> Figure:
        """The matplotlib figure, to adjust or save."""
        drawn = KINDS[self.name].draw(self._subjects)
        if self._size:
            resize(drawn, *self._size)
        return drawn

    @property
    def findings(self) -> list[Finding]:
        return [found for one in self._subjects for found in one.curves.findings]

    def to_dict(self) -> dict[str, Any]:
        about = {"plot": self.name, "file": self.file and str(self.file)}
        content = {"rows": plain(self._records()), "warnings": warnings_in(self.findings)}
        return {"format": FORMAT, "kind": self.kind, **about, **content}

    def _records(self) -> list[Row]:
        return KINDS[self.name].rows(self._subjects)


def save_plot(result: Plot, file: Path) -> None:
    if file.suffix.lower() == ".csv":
        write_atomically(file, _csv_text(result._records()))
    else:
        save_figure(result.figure, file)


def describe(result: Plot) -> list[Block]:
    kind = KINDS[result.name]
    where = f", written to {result.file}" if result.file else ""
    return [
        *notes.warnings(result.findings),
        Lead(f"{kind.title}{where}."),
        Paragraph(kind.caption),
    ]


def figure(result: Plot) -> Figure:
    return result.figure


def _csv_text(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_csv_cell, rows[0]) if rows else ["curves"])
    writer.writerows([_csv_cell(value) for value in plain(row).values()] for row in rows)
    return text.getvalue()


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    return csv_cell("".join(char if char.isprintable() else " " for char in value))
