"""Panels in equal cells, two to a row, with the legend in one part for each column.

Nothing crosses the middle of a picture, so a phone can show its halves one above the other.
Measuring little also makes this quicker than matplotlib's constrained layout.
"""

import math
from collections.abc import Iterable, Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.report.canvas import empty_figure, plain_panel

CELL_WIDTH = 4.9  # inches; one width gives all pictures on the page one size of type
_LONE_WIDTH = 5.8
_SMALLEST_TYPE = 0.62  # as a share of the usual 10 points
_FLATTEST = 0.58  # a cell's height over its width, below which the labels no longer fit
_LEGEND_LETTERS = 64  # that fit across one cell
_HANDLE_LETTERS = 9


class Cells(LayoutEngine):
    """Where the panels and the legends of a figure go.

    Attributes:
        scale: The size of type, and so of the margins, as a share of the usual.
    """

    _adjust_compatible = False
    _colorbar_gridspec = False

    def __init__(self, panels: Sequence[Axes]) -> None:
        super().__init__()
        self.panels, self.columns, self.scale = list(panels), min(len(panels), 2), 1.0

    @property
    def rows(self) -> int:
        return math.ceil(len(self.panels) / self.columns)

    def legend_rows(self, figure: Figure) -> list[float]:
        """Their heights in dots; none where the legend has a cell to itself."""
        if len(self.panels) % self.columns:
            return []
        heights = [one.get_window_extent().height for one in figure.legends]
        return [max(heights[n : n + self.columns]) for n in range(0, len(heights), self.columns)]

    def execute(self, fig: Figure) -> None:
        em, below = self.scale * fig.dpi * 10 / 72, self.legend_rows(fig)
        gap, dots = fig.dpi / 10, fig.transFigure.inverted()  # the gap holds a tick
        top = fig.bbox.height - 2.4 * em * bool(fig.get_suptitle())
        width, height = fig.bbox.width / self.columns, (top - sum(below)) / self.rows
        numbers = [one for panel in self.panels for one in panel.get_yticklabels()]
        left = 2.2 * em + gap + max((one.get_window_extent().width for one in numbers), default=0)
        lines = 1 + max(panel.get_title("left").count("\n") for panel in self.panels)
        for place, panel in enumerate(self.panels):
            row, column = divmod(place, self.columns)
            box = Bbox.from_extents(
                column * width + left,
                top - (row + 1) * height + 3.1 * em + gap,
                (column + 1) * width - (4.6 if panel.child_axes else 1.5) * em,
                top - row * height - (1.4 * lines + 1) * em,
            )
            panel.set_position(box.transformed(dots))
            panel.xaxis.set_label_coords(0.5, -(1.4 * em + gap) / box.height)
            panel.yaxis.set_label_coords((1.7 * em - left) / box.width, 0.5)
        down = 0.75 * height
        for place, legend in enumerate(fig.legends):
            row, column = divmod(place, self.columns)
            x, y = (column + 0.5) * width, sum(below[row:])
            if not below:
                x, y, down = 1.5 * width, down, down - legend.get_window_extent().height
            legend.set_bbox_to_anchor((x / fig.bbox.width, y / fig.bbox.height))


def new_panels(count: int, height: float = 3.7) -> tuple[Figure, list[Axes]]:
    """``height`` is that of a row, in inches."""
    width = _LONE_WIDTH if count == 1 else 2 * CELL_WIDTH
    figure = empty_figure((width, height * math.ceil(count / 2)))
    panels = [plain_panel(figure.add_axes((0.1, 0.1, 0.4, 0.7))) for _ in range(count)]
    figure.set_layout_engine(Cells(panels))
    return figure, panels


def legend_below(figure: Figure, handles: Iterable[Artist]) -> None:
    """The figure grows to hold it."""
    cells, unique = _cells(figure), list({one.get_label(): one for one in handles}.values())
    _add_legends(figure, unique)
    figure.set_figheight(figure.get_figheight() + sum(cells.legend_rows(figure)) / figure.dpi)


def resize(figure: Figure, width: float, height: float | None) -> None:
    """To so many inches. Type shrinks to about 6 points; before that, panels go into one column."""
    cells, handles = _cells(figure), [h for one in figure.legends for h in one.legend_handles if h]
    usual = figure.get_figheight() - sum(cells.legend_rows(figure)) / figure.dpi
    shape, narrowest = usual / cells.rows / CELL_WIDTH, _SMALLEST_TYPE * CELL_WIDTH
    if width < narrowest:
        raise ColgameError(
            f"{flag('size')}: {width:.3g} inches is too narrow. Give "
            f"{narrowest + 0.05:.1f} or more."
        )
    cells.columns = min(cells.columns, int(width / narrowest))
    cells.scale = min(width / cells.columns / CELL_WIDTH, 1)
    if height is not None:
        room = (height - 0.5) / cells.rows / (_FLATTEST * CELL_WIDTH)
        cells.scale = max(min(cells.scale, room), _SMALLEST_TYPE)
    for artist in figure.findobj():
        if isinstance(artist, Text):
            artist.set_fontsize(cells.scale * float(artist.get_fontsize()))
        elif isinstance(artist, Line2D):
            artist.set_linewidth(cells.scale * artist.get_linewidth())
            artist.set_markersize(cells.scale * artist.get_markersize())
        elif isinstance(artist, Patch):
            artist.set_linewidth(cells.scale * artist.get_linewidth())
    figure.legends.clear()
    _add_legends(figure, handles)
    legend = sum(cells.legend_rows(figure)) / figure.dpi
    lowest = legend + cells.rows * _FLATTEST * narrowest
    if height is not None and height < lowest:
        raise ColgameError(
            f"{flag('size')}: {height:.3g} inches is too low for this plot at that width. Give "
            f"{lowest + 0.05:.1f} or more, or the width alone."
        )
    figure.set_size_inches(width, height or legend + cells.rows * shape * width / cells.columns)


def _cells(figure: Figure) -> Cells:
    cells = figure.get_layout_engine()
    assert isinstance(cells, Cells)
    return cells


def _add_legends(figure: Figure, handles: Sequence[Artist]) -> None:
    cells = _cells(figure)
    size = math.ceil(len(handles) / cells.columns) or 1
    for start in range(0, len(handles), size):
        part = handles[start : start + size]
        longest = max(len(str(one.get_label())) for one in part)
        figure.legend(
            handles=part,
            loc="upper center",
            ncols=max(_LEGEND_LETTERS // (longest + _HANDLE_LETTERS), 1),
            frameon=False,
            fontsize=9 * cells.scale,
            handlelength=2.6,
            borderaxespad=0,
        )
