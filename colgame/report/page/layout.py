"""What every page is made of: a brief that prints on one sheet, and sections that fold away."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from colgame.common.findings import Finding
from colgame.common.version import VERSION
from colgame.report.blocks import (
    Block,
    Bullets,
    Caution,
    Chart,
    Command,
    Facts,
    Grid,
    Hint,
    Paragraph,
)
from colgame.report.markup import templates

_WARNINGS_IN_BRIEF = 3
_LONGEST_WARNING = 400
_WIDEST_PANEL = 1000  # pixels
# A sheet holds about this many printed lines of this many letters. A fuller brief is set smaller.
_LINES, _LETTERS = 54, 95


@dataclass(frozen=True)
class Picture:
    """A plot. A phone may part it in the middle unless something crosses there."""

    title: str
    caption: str
    png: bytes
    may_part: bool = True

    @property
    def shape(self) -> str:
        """Its class in the style sheet, going by the width in the PNG's header."""
        if int.from_bytes(self.png[16:20]) <= _WIDEST_PANEL:
            return "narrow"
        return "halves" if self.may_part else "whole"


@dataclass(frozen=True)
class Section:
    """Blocks, and below them pictures. ``key`` is the section's anchor."""

    key: str
    title: str
    blocks: Sequence[Block]
    pictures: Sequence[Picture] = ()


@dataclass(frozen=True)
class Tile:
    """One of the few numbers that stand out."""

    label: str
    value: str
    detail: str


@dataclass(frozen=True)
class Page:
    """All that goes into the file.

    Attributes:
        colour: A verdict.
        opening: The brief above the ``tiles``; ``points`` and ``picture`` follow them.
        command: What reproduces the page. Empty on a partner's.
        extras: What the sliders and the glossary need, on a plan's page.
    """

    question: str
    title: str
    warnings: Sequence[Block]
    opening: Sequence[Block]
    sections: Sequence[Section] = ()
    colour: str = "alone"
    tiles: Sequence[Tile] = ()
    points: Sequence[Block] = ()
    picture: bytes | None = None
    command: str = ""
    extras: Mapping[str, Any] = field(default_factory=dict)


def html(page: Page) -> str:
    said = _for_readers(page.warnings)
    warnings = _first_few(said)
    sections = [
        *([] if warnings == said else [Section("warnings", "All warnings", said)]),
        *(replace(one, blocks=_for_readers(one.blocks)) for one in page.sections),
        *([_for_the_analyst(page)] if page.command else []),
    ]
    shown = replace(
        page,
        warnings=warnings,
        opening=_for_readers(page.opening),
        points=_for_readers(page.points),
        sections=[one for one in sections if one.blocks or one.pictures or one.key == "weights"],
    )
    template = templates().get_template("report.html")
    return template.render(page=shown, scale=_print_scale(shown), version=VERSION, **page.extras)


def _for_readers(blocks: Sequence[Block]) -> list[Block]:
    """Without what to type, which stands with the command that reproduces the page."""

    def plain(block: Block) -> Block:
        if isinstance(block, Bullets):
            return Bullets(block.title, _messages(block.lines))
        if isinstance(block, Facts):
            return Facts({label: _messages(lines) for label, lines in block.rows.items()})
        return Caution(block.text) if isinstance(block, Caution) else block

    return [plain(one) for one in blocks if not isinstance(one, Hint)]


def _messages(lines: Sequence[str | Finding]) -> list[str]:
    return [one.message if isinstance(one, Finding) else one for one in lines]


def _first_few(warnings: Sequence[Block]) -> list[Block]:
    texts = [one.text for one in warnings if isinstance(one, Caution)]
    shown: list[Block] = [
        Caution(text if len(text) <= _LONGEST_WARNING else f"{text[:_LONGEST_WARNING]}...")
        for text in texts[:_WARNINGS_IN_BRIEF]
    ]
    if more := len(texts) - len(shown):
        shown.append(Caution(f"And {more} more, under All warnings in the full report."))
    return shown


def _for_the_analyst(page: Page) -> Section:
    """The command, and what to change in it."""
    warnings = [one for one in page.warnings if isinstance(one, Caution)]
    remedies = [f"{one.text} {one.remedy}" for one in warnings if one.remedy]
    blocks: list[Block] = [Command(page.command)]
    if remedies:
        blocks.append(Bullets("What to change in it", remedies))
    return Section("command", "To reproduce this report", blocks)


def _print_scale(page: Page) -> float:
    """Smaller type fits more lines, and more letters on each."""
    blocks = [*page.warnings, Paragraph(page.question), *page.opening, *page.points]
    height = sum(map(_height, blocks)) + 5 * bool(page.tiles) + 8 * bool(page.picture) + 4
    return round(min(1.0, (_LINES / height) ** 0.75), 2)


def _height(block: Block) -> float:
    """In printed lines, margins included."""
    if isinstance(block, Grid):
        return 1.5 * (len(block.rows) + 2) + len(block.note) / _LETTERS
    if isinstance(block, Bullets):
        return 2 + sum(len(str(line)) / _LETTERS + 0.7 for line in block.lines)
    if isinstance(block, Facts):
        lines = [str(line) for lines in block.rows.values() for line in lines]
        return len(block.rows) + sum(1.2 * len(line) / _LETTERS + 0.7 for line in lines)
    if isinstance(block, Chart):
        return 4 + sum(1.5 + 1.2 * len(bars) for _, bars in block.groups)
    return 1.15 * len(block.text) / _LETTERS + 1.3
