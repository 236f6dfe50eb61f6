"""Assumptions and notes, with warnings taken out to stand near the top."""

from collections.abc import Iterable

from colgame.common.findings import Finding
from colgame.curves.result import Curves
from colgame.report.blocks import Block, Bullets, Caution


def warnings(findings: Iterable[Finding]) -> list[Block]:
    return [Caution(str(one)) for one in findings if one.is_warning]


def assumptions(findings: Iterable[Finding | str], title: str = "Assumptions") -> list[Block]:
    """The findings that are no warnings, among sentences of the report's own."""
    kept = (one for one in findings if isinstance(one, str) or not one.is_warning)
    return bullets(title, map(str, kept))


def questions_for_partner(curves: Curves) -> list[Block]:
    asked = curves.provenance.get("ask_partner")  # a file from elsewhere may hold anything here
    questions = map(str, asked) if isinstance(asked, list | tuple) else ()
    return bullets("Worth asking the partner", questions)


def bullets(title: str, lines: Iterable[str]) -> list[Block]:
    """A list, or nothing where it would be empty."""
    kept = list(lines)
    return [Bullets(title, kept)] if kept else []
