"""``plot``: one picture of curves, or of the game played on them, and the numbers behind it."""

import csv
import io
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from matplotlib.figure import Figure

from colgame.common.display import Result
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.files import PathLike, check_output, write_atomically
from colgame.common.findings import warnings_in
from colgame.common.stored import plain
from colgame.curves.file import load_curves
from colgame.curves.result import Curves
from colgame.game.solution import Solution
from colgame.game.solve import solve
from colgame.planning.folder import load_plan, solved_again
from colgame.planning.result import Arrangement, Plan
from colgame.report.blocks import Block, Lead, Paragraph
from colgame.report.canvas import PICTURE_FORMATS, save_figure
from colgame.report.plots.kinds import KINDS, Kind
from colgame.report.plots.subjects import Row, Solved, subjects_of
from colgame.report.words.names import arrangement_name

FORMAT = 1
_FILE_TYPES = (*PICTURE_FORMATS, "csv")
_FORMULA_STARTS = ("=", "+", "-", "@")

Source = Curves | Solution | Plan | PathLike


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

    @cached_property
    def figure(self) -> Figure:
        """The matplotlib figure, to adjust or save."""
        return KINDS[self.name].draw(self._subjects)

    def to_dict(self) -> dict[str, Any]:
        about = {"plot": self.name, "file": self.file and str(self.file)}
        findings = (found for one in self._subjects for found in one.curves.findings)
        content = {"rows": plain(self._records()), "warnings": warnings_in(findings)}
        return {"format": FORMAT, "kind": self.kind, **about, **content}

    def _records(self) -> list[Row]:
        return KINDS[self.name].rows(self._subjects)


def plot(
    *sources: Source | Iterable[Source],
    kind: str = "gains",
    out: PathLike | None = None,
    **options: Any,
) -> Plot:
    """Draw curves, or the game played on them.

    Args:
        sources: Curves, solutions, plans, or their files and folders. Several are overlaid, or
            get a row of panels each.
        kind: "alone-together", "epsilon", "gains", "utilities", "frontier", "price-of-privacy",
            "map" or "partner-size".
        out: A .png, .svg or .pdf file for the picture, or a .csv file for its numbers.
        options: Those of ``solve``, such as ``privacy_weight``.
    """
    if kind not in KINDS:
        raise unknown_choice("--kind", kind, KINDS)
    listed = [one for s in sources for one in (s if isinstance(s, list | tuple) else [s])]
    if not listed:
        raise ColgameError("plot: nothing to draw. Give curves, a plan, or their file or folder.")
    file = None if out is None else _checked(out, listed)
    found = [one for source in listed for one in _arrangements(source, KINDS[kind], options)]
    result = Plot(kind, file, subjects_of(found))
    if file and file.suffix.lower() == ".csv":
        write_atomically(file, _csv_text(result._records()))
    elif file:
        save_figure(result.figure, file)
    return result


def describe(result: Plot) -> list[Block]:
    kind = KINDS[result.name]
    where = f", written to {result.file}" if result.file else ""
    return [Lead(f"{kind.title}{where}."), Paragraph(kind.caption)]


def figure(result: Plot) -> Figure:
    return result.figure


def _checked(out: PathLike, sources: list[Any]) -> Path:
    suffix = Path(out).suffix.lower().removeprefix(".")
    if suffix not in _FILE_TYPES:
        raise unknown_choice(f"--out {out}, file type", suffix, _FILE_TYPES)
    return check_output(out, inputs=tuple(sources))


def _arrangements(source: object, kind: Kind, options: dict[str, Any]) -> list[Arrangement]:
    if isinstance(source, Plan):
        return kind.pick(solved_again(source, **options) if options else source)
    if isinstance(source, Curves):
        return [_on_its_own(solve(source, **options))]
    if isinstance(source, Solution):
        if options:
            raise ColgameError(
                f"plot: a solution has its terms already, so {', '.join(options)} cannot apply. "
                "Pass its .curves instead."
            )
        return [_on_its_own(source)]
    if not isinstance(source, str | os.PathLike):
        raise ColgameError(
            f"plot: cannot draw a {type(source).__name__}. Give curves, a solution, a plan, or a "
            "path."
        )
    if not Path(source).is_dir():
        return [_on_its_own(solve(load_curves(source), **options), os.fspath(source))]
    picked = kind.pick(load_plan(source, **options))
    return [replace(one, curves_file=str(Path(source) / one.curves_file)) for one in picked]


def _on_its_own(solution: Solution, name: str = "") -> Arrangement:
    curves = solution.curves
    partner = curves.provenance.get("partner")
    size = partner.get("size") if isinstance(partner, dict) else None
    return Arrangement(
        curves_file=name or arrangement_name(curves) or "curves",
        curves=curves,
        solution=solution,
        eligible=True,
        partner_size=size if isinstance(size, int | float) and size > 0 else None,
        pessimistic=isinstance(partner, dict) and bool(partner.get("pessimistic")),
    )


def _csv_text(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0] if rows else ["curves"])
    writer.writerows([_csv_cell(value) for value in plain(row).values()] for row in rows)
    return text.getvalue()


def _csv_cell(value: object) -> object:
    """A spreadsheet would run a name such as ``=1+1``; after an apostrophe it stays text."""
    if not isinstance(value, str):
        return value
    text = "".join(char if char.isprintable() else " " for char in value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
