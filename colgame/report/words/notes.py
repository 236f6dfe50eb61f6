"""Assumptions and notes, with warnings taken out to stand above the answer."""

from collections.abc import Iterable, Sequence

from colgame.common.findings import Finding, is_undermined
from colgame.curves.result import Curves
from colgame.report.blocks import Block, Bullets, Caution, Lead, Paragraph

NO_VERDICT = "No reliable verdict: the data is suspect, so act on the warning above and run again."


def warnings(findings: Iterable[Finding]) -> list[Block]:
    """Each once, the serious ones first."""
    ordered = sorted(dict.fromkeys(findings), key=lambda one: one.severity != "serious")
    return [Caution(str(one)) for one in ordered if one.is_warning]


def opening(headline: str, findings: Sequence[Finding]) -> list[Block]:
    """How every result begins: the warnings, and under them the answer."""
    return [*warnings(findings), *answer(headline, findings)]


def answer(headline: str, findings: Sequence[Finding]) -> list[Block]:
    if is_undermined(findings):
        return [Lead(NO_VERDICT), Paragraph(at_face_value(headline))]
    return [Lead(headline)]


def at_face_value(headline: str) -> str:
    return f"Only if the data is right as it stands: {headline}"


def assumptions(findings: Iterable[Finding | str], title: str = "Assumptions") -> list[Block]:
    """The findings that are no warnings, among sentences of the report's own."""
    kept = (one for one in findings if isinstance(one, str) or not one.is_warning)
    return bullets(title, map(str, kept))


def questions_for_partner(curves: Curves) -> list[Block]:
    asked = curves.provenance.get("ask_partner")  # a file from elsewhere may hold anything here
    questions = map(str, asked) if isinstance(asked, list | tuple) else ()
    return bullets("Worth asking the partner", questions)


def paragraph(text: str) -> list[Block]:
    return [Paragraph(text)] if text else []


def bullets(title: str, lines: Iterable[str]) -> list[Block]:
    """A list, or nothing where it would be empty."""
    kept = list(lines)
    return [Bullets(title, kept)] if kept else []
