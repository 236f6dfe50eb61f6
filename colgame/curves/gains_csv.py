"""Curves measured elsewhere: a full grid of level_1, level_2, gain_1, gain_2 in a CSV file."""

import re
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from colgame.common.cells import find_separator, read_number, split_rows
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding, stored_findings
from colgame.curves.gain import score_after
from colgame.curves.result import Curves

COLUMNS = ("level_1", "level_2", "gain_1", "gain_2")

_MOST_TITLES = 30
_USUAL_GAINS = (-1.0, 0.3)

Levels = tuple[float, float]


@dataclass(frozen=True)
class _Written:
    line: int
    gain: float
    is_percent: bool


def read_gains(text: str, place: str) -> Curves:
    """One repeat in which each party's error is 1 alone and 1 - gain together."""
    lines = text.split("\n")
    rows = [row for row in split_rows(lines, find_separator(lines)) if _has_content(row[1])]
    start, positions = _find_header([cells for _, cells in rows[:_MOST_TITLES]], place)
    header = rows[start][1]
    gains: dict[Levels, Levels] = {}
    first_lines: dict[Levels, int] = {}
    written: list[_Written] = []
    for line, cells in rows[start + 1 :]:
        at = f"{place}, line {line}"
        if len(cells) <= max(positions) or any(cells[len(header) :]):
            raise ColgameError(
                f"{at}: {len(cells)} cells under {len(header)} column names. Mend that line; a "
                "decimal comma needs quotes around it, or semicolons between the cells."
            )
        first, second, *both = (
            _number(cells[position], name, header[position], at)
            for name, position in zip(COLUMNS, positions, strict=True)
        )
        if first_lines.setdefault((first, second), line) != line:
            raise ColgameError(
                f"{at}: levels {first:g} and {second:g} are also on line "
                f"{first_lines[first, second]}. Give each pair of levels once."
            )
        gains[first, second] = both[0], both[1]
        for number, position in zip(both, positions[2:], strict=True):
            written.append(_Written(line, number, "%" in cells[position] + header[position]))
    curves, doubts = _on_grid(gains, place), _unit_findings(written, place)
    return replace(curves, provenance=stored_findings(doubts)) if doubts else curves


def _unit_findings(gains: list[_Written], place: str) -> list[Finding]:
    """A bare number is a share. Doubt those that look like percents without their sign."""
    percents = [abs(one.gain) for one in gains if one.is_percent and one.gain]
    bare = [one for one in gains if not one.is_percent]
    if percents:
        for one in (one for one in bare if abs(one.gain) > 2 * max(percents)):
            raise ColgameError(
                f"{place}, line {one.line}: the gain {one.gain:g} is ambiguous among percents: is "
                f"it {one.gain:g}% or {100 * one.gain:g}%? Give it its percent sign."
            )
        return []
    low, high = _USUAL_GAINS
    odd = [one for one in bare if not low <= one.gain <= high]
    if not odd:
        return []
    worst = max(odd, key=lambda one: abs(one.gain))
    message = (
        f"the gain {worst.gain:g} on line {worst.line} was read as {100 * worst.gain:g}%, which is "
        f"far more than usual. Are these percents? Write them with their sign: {worst.gain:g}%, "
        f"or {100 * worst.gain:g}% if that is meant."
    )
    return [Finding("outlier-values", message, "serious")]


def _has_content(cells: list[str]) -> bool:
    """False for an empty row, a rule of dashes or the fence around a pasted block."""
    return any(cell.strip("-=:`") for cell in cells)


def _find_header(rows: list[list[str]], place: str) -> tuple[int, list[int]]:
    wanted = [_key(name) for name in COLUMNS]
    keys = [[_key(cell) for cell in cells] for cells in rows] or [[]]
    start = max(range(len(keys)), key=lambda row: len(set(wanted) & set(keys[row])))
    for name, key in zip(COLUMNS, wanted, strict=True):
        if (count := keys[start].count(key)) != 1:
            raise ColgameError(
                f"{place}: {count or 'no'} columns are named {name}. Pass a curves file from "
                f"`colgame measure`, or a CSV with the header {','.join(COLUMNS)}."
            )
    return start, [keys[start].index(key) for key in wanted]


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _number(text: str, name: str, heading: str, place: str) -> float:
    """The cell's value; under a heading such as "gain_1 (%)" it is a percentage."""
    number = read_number(f"{text}%" if "%" in heading and "%" not in text else text)
    if number is None:
        raise ColgameError(f"{place}: {name} is {text[:40]!r}, not a number. Mend that cell.")
    if name.startswith("level") and not 0 <= number < 1:
        raise ColgameError(
            f"{place}: {name} is {text}, outside [0, 1). Level 1 is walking away and needs no "
            "row; an epsilon becomes the level 1 / (1 + epsilon)."
        )
    if number >= 1:
        raise ColgameError(
            f"{place}: {name} is {text}, but a gain is the share of error saved and stays below "
            "1. Write 1.5% as 0.015, or with its percent sign."
        )
    return number + 0.0  # no negative zero


def _on_grid(gains: dict[Levels, Levels], place: str) -> Curves:
    if not gains:
        raise ColgameError(f"{place}: no rows under the header. Add one for each pair of levels.")
    firsts, seconds = (sorted(set(levels)) for levels in zip(*gains, strict=True))
    for first, second in product(firsts, seconds):
        if (first, second) not in gains:
            raise ColgameError(
                f"{place}: no row for levels {first:g} and {second:g}. The grid must be full: "
                f"{len(firsts)} x {len(seconds)} levels need {len(firsts) * len(seconds)} rows, "
                f"and there are {len(gains)}."
            )
    grid = np.array([[gains[first, second] for second in seconds] for first in firsts])
    return Curves(
        parties=("party 1", "party 2"),
        mechanisms=("unknown", "unknown"),
        protocol="joint",
        metric="error",
        levels=(np.array(firsts), np.array(seconds)),
        alone=np.ones((1, 2)),
        together=score_after(np.ones(1), np.moveaxis(grid, 2, 0)[None]),
    )
