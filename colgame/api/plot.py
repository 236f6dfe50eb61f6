"""Drawing curves, or the game played on them."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from colgame.api.options import PlotOptions, Size
from colgame.api.public import public_with_overrides
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.files import PathLike, check_output
from colgame.common.flags import flag
from colgame.common.options import filled, pick
from colgame.curves.file import load_curves
from colgame.curves.result import Curves
from colgame.game.options import SolveOptions
from colgame.game.solution import Solution
from colgame.game.solve import solve
from colgame.planning.folder import load_plan, solved_again
from colgame.planning.result import Arrangement, Plan
from colgame.report.plot import FILE_TYPES, Plot, save_plot
from colgame.report.plots.kinds import KINDS, Kind
from colgame.report.plots.subjects import subjects_of

Source = Curves | Solution | Plan | PathLike

_SIZE = re.compile(r"(\d*\.?\d+)(?:x(\d*\.?\d+))?(in|cm|mm|)")
_PER_INCH = {"": 1, "in": 1, "cm": 2.54, "mm": 25.4}
_LARGEST_SIZE = 60  # inches; more is likely meant as pixels


@public_with_overrides
def plot(*sources: Source | Iterable[Source], **options: Unpack[PlotOptions]) -> Plot:
    r"""Draw curves, or the game played on them.

    Args:
        sources: Curves, solutions, plans, or their files and folders. Several are overlaid, or
            get a row of panels each.

    >>> _ = Path("gains.csv").write_text("level_1,level_2,gain_1,gain_2\n0,0,0.5,0.25")
    >>> [row] = plot("gains.csv", kind="utilities", privacy_weight=10).to_dict()["rows"]
    >>> row["utility_1"], row["utility_2"], row["deal"]
    (40.0, 15.0, True)
    """
    settings, game = filled(options, PlotOptions), pick(options, SolveOptions)
    kind, out, size = settings["kind"], settings["out"], settings["size"]
    if kind not in KINDS:
        raise unknown_choice(flag("kind"), kind, KINDS)
    listed = [one for s in sources for one in (s if isinstance(s, list | tuple) else [s])]
    if not listed:
        raise ColgameError("plot: nothing to draw. Give curves, a plan, or their file or folder.")
    file = None if out is None else _checked(out, listed, force=settings["force"])
    inches = None if size is None else _inches(size)
    found = [_arrangements(source, KINDS[kind], settings["encoding"], game) for source in listed]
    arrangements = [one for picked, _ in found for one in picked]
    plans = [plan for picked, plan in found for _ in picked]
    result = Plot(kind, file, subjects_of(arrangements, plans), inches)
    if file:
        save_plot(result, file)
    return result


def _inches(size: Size) -> tuple[float, float | None]:
    text = "x".join(map(str, size)) if isinstance(size, tuple | list) else str(size)
    found = _SIZE.fullmatch(text.lower().replace(" ", ""))
    if found:
        lengths = [float(one) / _PER_INCH[found[3]] for one in found.groups()[:2] if one]
        if max(lengths) <= _LARGEST_SIZE:
            return lengths[0], lengths[1] if len(lengths) > 1 else None
    raise ColgameError(
        f"{flag('size')}: {size!r} is no size. Give a width, or a width and a height, of up to "
        f"{_LARGEST_SIZE} inches, such as 3.3, 7x3 or 17x8cm."
    )


def _checked(out: PathLike, sources: list[Any], *, force: bool) -> Path:
    suffix = Path(out).suffix.lower().removeprefix(".")
    if suffix not in FILE_TYPES:
        raise unknown_choice(f"{flag('out', out)}, file type", suffix, FILE_TYPES)
    # A picture that is named outright may be replaced; a CSV might be data.
    return check_output(out, inputs=tuple(sources), force=force or suffix != "csv")


def _arrangements(
    source: object, kind: Kind, encoding: str | None, options: SolveOptions
) -> tuple[list[Arrangement], Plan | None]:
    if isinstance(source, Plan):
        plan = solved_again(source, **options) if options else source
        return kind.pick(plan), plan
    if isinstance(source, Curves):
        return [_on_its_own(solve(source, **options))], None
    if isinstance(source, Solution):
        if options:
            raise ColgameError(
                f"plot: a solution has its terms already, so {', '.join(options)} cannot apply. "
                "Pass its .curves instead."
            )
        return [_on_its_own(source)], None
    if not isinstance(source, str | os.PathLike):
        raise ColgameError(
            f"plot: cannot draw a {type(source).__name__}. Give curves, a solution, a plan, or a "
            "path."
        )
    if not Path(source).is_dir():
        solution = solve(load_curves(source, encoding), **options)
        return [_on_its_own(solution, os.fspath(source))], None
    plan, folder = load_plan(source, **options), Path(source)
    return [
        replace(one, curves_file=str(folder / one.curves_file)) for one in kind.pick(plan)
    ], plan


def _on_its_own(solution: Solution, name: str = "") -> Arrangement:
    curves = solution.curves
    partner = curves.provenance.get("partner")
    size = partner.get("size") if isinstance(partner, dict) else None
    return Arrangement(
        curves_file=name or curves.arrangement or "curves",
        curves=curves,
        solution=solution,
        partner_size=size if isinstance(size, int | float) and size > 0 else None,
        pessimistic=isinstance(partner, dict) and bool(partner.get("pessimistic")),
    )
