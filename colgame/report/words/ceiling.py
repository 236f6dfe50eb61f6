"""On events: what each protection keeps of the unprotected gain."""

from collections.abc import Sequence

from colgame.common.intervals import Estimate
from colgame.curves.result import Curves
from colgame.game.payoffs import Cell
from colgame.report.blocks import Block, Grid
from colgame.report.numbers import kept_share, percent_interval
from colgame.report.words.names import even_cells, level_name, party_names


def ceiling_grid(measured: Sequence[Curves]) -> list[Block]:
    """One table for several arrangements of the same parties. Nothing for ratings."""
    first = measured[0]
    if first.feedback != "events":
        return []
    protocols, rows = {one.protocol for one in measured}, dict[str, list[str]]()
    for curves in measured:
        for cell in even_cells(curves):
            name = _row_name(curves, cell) + f" ({curves.protocol})" * (len(protocols) > 1)
            rows.setdefault(name, [_gain(curves, party, cell) for party in (0, 1)])
    body = [[name, *cells] for name, cells in rows.items()]
    title = "Each party's gain, and the share of the ceiling that it keeps"
    return [Grid(["", *party_names(first)], body, title)]


def _row_name(curves: Curves, cell: Cell) -> str:
    if cell == (0, 0):
        return "Ceiling: no protection"
    levels = " / ".join(dict.fromkeys(level_name(curves, party, cell[party]) for party in (0, 1)))
    return levels[0].upper() + levels[1:] if levels[0].isalpha() else f"Suppression, {levels}"


def _gain(curves: Curves, party: int, cell: Cell) -> str:
    gain, ceiling = curves.gain(party, *cell), curves.gain(party, 0, 0)
    text = percent_interval(gain, 1)
    if cell == (0, 0) or not _is_clear(ceiling):
        return text
    return f"{text}, {kept_share(gain.mean / ceiling.mean)}"


def _is_clear(gain: Estimate) -> bool:
    return gain.mean > 0 and not gain.within_noise
