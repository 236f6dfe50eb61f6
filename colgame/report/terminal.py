"""Blocks on a terminal."""

import io
from collections.abc import Iterable

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from colgame.common.text import printable
from colgame.report.blocks import (
    Bar,
    Block,
    Bullets,
    Caution,
    Chart,
    Command,
    Facts,
    Grid,
    Hint,
    Lead,
)

_PIPED_WIDTH = 120
_BAR_WIDTH = 12
_STYLES: dict[type, str] = {Lead: "bold", Caution: "bold yellow", Hint: "dim", Command: "cyan"}


def as_text(content: str, style: str = "") -> Text:
    """Text that is neither markup nor a control sequence, wherever it came from."""
    return Text(printable(content), style=style)


def show(blocks: Iterable[Block], console: Console | None = None) -> None:
    console = console or Console()
    if isinstance(console.file, io.TextIOWrapper):  # whose encoding may lack a name's letters
        console.file.reconfigure(errors="backslashreplace")
    if not console.is_terminal:
        console.width = max(console.width, _PIPED_WIDTH)
    for position, block in enumerate(blocks):
        if position:
            console.print()
        # Piped sentences stay on one line each, so that `head` and `grep` see them whole.
        whole_lines = not console.is_terminal and not isinstance(block, Grid | Chart)
        whole_lines |= isinstance(block, Command)
        console.print(_renderable(block, console), soft_wrap=whole_lines)
        if isinstance(block, Grid | Chart) and block.note:
            console.print(as_text(block.note, "dim"), soft_wrap=not console.is_terminal)


def _renderable(block: Block, console: Console) -> RenderableType:
    wrapped = console.is_terminal
    if isinstance(block, Grid):
        return _table(block)
    if isinstance(block, Chart):
        return _chart(block, "#-" if console.options.ascii_only else "█░")
    if isinstance(block, Facts):
        return _facts(block, wrapped)
    if not isinstance(block, Bullets):
        remedy = block.remedy if isinstance(block, Caution) else ""
        return as_text(f"{block.text} {remedy}".rstrip(), _STYLES.get(type(block), ""))
    title = as_text(block.title, "bold") if block.title else None
    if not wrapped:
        return Text("\n").join(filter(None, [title, *(as_text(f"- {n}") for n in block.lines)]))
    bullets = Table.grid(padding=(0, 1))
    bullets.title, bullets.title_justify, bullets.expand = title, "left", True
    bullets.add_column(width=1)
    bullets.add_column(ratio=1, overflow="fold")
    for line in block.lines:
        bullets.add_row("-", as_text(str(line)))
    return bullets


def _facts(facts: Facts, wrapped: bool) -> RenderableType:
    rows = {label: " ".join(map(str, lines)) for label, lines in facts.rows.items()}
    if not wrapped:
        return Text("\n").join(as_text(f"{label}: {text}") for label, text in rows.items())
    table = Table.grid(padding=(0, 2), expand=True)
    table.add_column(no_wrap=True)
    table.add_column(ratio=1, overflow="fold")
    for label, text in rows.items():
        table.add_row(as_text(label, "bold"), as_text(text))
    return table


def _chart(chart: Chart, inks: str) -> RenderableType:
    table = Table.grid(padding=(0, 1))
    for wraps in (False, False, False, True):
        table.add_column(no_wrap=not wraps, overflow="fold")
    for name, bars in chart.groups:
        table.add_row(as_text(name, "bold"))
        for bar in bars:
            is_advised = bar.role == "advised"
            cells = f"{'> ' if is_advised else '  '}{bar.label}", _bar(chart, bar, inks), bar.score
            table.add_row(*map(as_text, (*cells, bar.figure)), style="bold" * is_advised or None)
    return Group(as_text(chart.title), table)


def _bar(chart: Chart, bar: Bar, inks: str) -> str:
    """Solid as far as it is sure, and light across its interval."""
    gain = bar.gain
    ends = (gain.low, gain.high) if gain.low <= gain.high else (gain.mean, gain.mean)
    start, low, high = (round(_BAR_WIDTH * chart.place(one)) for one in (chart.start, *ends))
    solid = range(min(start, high), max(start, low))
    return "".join(
        inks[1] if low <= at < high else inks[0] if at in solid else " " for at in range(_BAR_WIDTH)
    )


def _table(grid: Grid) -> Table:
    table = Table(
        title=as_text(grid.title, "bold") if grid.title else None,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for position, name in enumerate(grid.header):
        is_text = position < grid.text_columns
        table.add_column(as_text(name), justify="left" if is_text else "right", overflow="fold")
    for position, (first, *others) in enumerate(grid.rows):
        is_marked = position == grid.marked
        mark = "" if grid.marked is None else "> " if is_marked else "  "
        table.add_row(*map(as_text, (mark + first, *others)), style="bold" if is_marked else None)
    return table
