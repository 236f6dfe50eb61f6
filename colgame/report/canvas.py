"""One look for every picture, and saving it. No pyplot, so no window and no global state."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from colgame.common.errors import unknown_choice
from colgame.common.files import PathLike, write_atomically

# Okabe and Ito's palette, which survives the common kinds of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
SIGNED_COLOURS = "RdBu"
PICTURE_FORMATS = ("png", "svg", "pdf")
_DOTS_PER_INCH = 130
_QUICK_PNG: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}}  # quicker, and hardly larger
_LONGEST_NAME = 24


class _Figure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        """With TrueType fonts, since publishers refuse matplotlib's usual Type 3."""
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)


def empty_figure(size: tuple[float, float]) -> Figure:
    figure = _Figure(figsize=size, dpi=_DOTS_PER_INCH)
    FigureCanvasAgg(figure)  # one renderer, whose text measurements layout and drawing share
    return figure


def plain_panel(panel: Axes) -> Axes:
    panel.spines[["top", "right"]].set_visible(False)
    panel.set_prop_cycle(color=PALETTE)
    return panel


def new_figure(
    columns: int = 1, *, rows: int = 1, size: tuple[float, float] = (5.4, 4.0)
) -> tuple[Figure, list[Axes]]:
    """A figure of panels, each ``size`` inches."""
    figure = empty_figure((size[0] * columns, size[1] * rows))
    figure.set_layout_engine("constrained")
    return figure, [*map(plain_panel, figure.subplots(rows, columns, squeeze=False).flat)]


def literal(name: str) -> str:
    """A name from a user's file, kept from being read as mathematics or as a hidden label."""
    shown = "".join(char if char.isprintable() else " " for char in name).replace("$", r"\$")
    return f" {shown}" if shown.startswith("_") else shown


def picture_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in PICTURE_FORMATS:
        raise unknown_choice(f"{path}, file type", suffix, PICTURE_FORMATS)
    return suffix


def picture_bytes(figure: Figure, file_format: str) -> bytes:
    buffer, layout = io.BytesIO(), figure.get_layout_engine()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script the font lacks
        if layout is not None:
            layout.execute(figure)
        figure.set_layout_engine(None)  # or else saving would draw everything twice
        options = _QUICK_PNG if file_format == "png" else {}
        figure.savefig(buffer, format=file_format, dpi=_DOTS_PER_INCH, **options)
    figure.set_layout_engine(layout)
    return buffer.getvalue()


def save_figure(figure: Figure, path: PathLike) -> Path:
    return write_atomically(path, picture_bytes(figure, picture_format(path)))


def name_cells(panel: Axes, names: Sequence[str], *, columns: bool = True) -> None:
    """Label a square matrix, keeping the end of a long name, where names tend to differ."""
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
