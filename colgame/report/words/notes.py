"""Assumptions and notes, with warnings taken out to stand near the top."""

from collections.abc import Iterable

from colgame.curves.result import Curves
from colgame.report.blocks import Block, Bullets, Caution

_WARNING = "Warning:"


def recorded(curves: Curves, key: str) -> list[str]:
    """Sentences in the provenance, which a file from elsewhere may fill with anything."""
    sentences = curves.provenance.get(key)
    return [str(sentence) for sentence in sentences] if isinstance(sentences, list | tuple) else []


def warnings(notes: Iterable[str]) -> list[Block]:
    return [Caution(note) for note in notes if note.startswith(_WARNING)]


def assumptions(notes: Iterable[str], title: str = "Assumptions") -> list[Block]:
    return bullets(title, (note for note in notes if not note.startswith(_WARNING)))


def questions_for_partner(curves: Curves) -> list[Block]:
    return bullets("Worth asking the partner", recorded(curves, "ask_partner"))


def bullets(title: str, lines: Iterable[str]) -> list[Block]:
    """A list, or nothing where it would be empty."""
    kept = list(lines)
    return [Bullets(title, kept)] if kept else []
