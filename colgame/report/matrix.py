"""Pictures of a square matrix whose rows and columns have the same names."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from colgame.report.canvas import literal

_LONGEST_NAME = 24


def name_cells(panel: Axes, names: Sequence[str], *, columns: bool = True) -> None:
    """Label the rows and columns, keeping the end of a long name, where names tend to differ."""
    shown = [
        literal(name if len(name) <= _LONGEST_NAME else f"...{name[3 - _LONGEST_NAME :]}")
        for name in names
    ]
    size = 9 if len(names) <= 20 else 7
    if columns:
        panel.set_xticks(range(len(names)), shown, rotation=90, fontsize=size)
    panel.set_yticks(range(len(names)), shown, fontsize=size)
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)
