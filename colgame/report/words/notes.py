"""Assumptions and notes, with warnings taken out to stand above the answer."""

from collections.abc import Iterable, Mapping, Sequence

from colgame.common.findings import Finding, is_undermined
from colgame.curves.result import Curves
from colgame.report.blocks import Block, Bullets, Caution, Facts, Hint, Lead, Paragraph

NO_VERDICT = "No reliable verdict: the data is suspect, so act on the warning above and run again."


def warnings(findings: Iterable[Finding]) -> list[Block]:
    """Each once, the serious ones first."""
    ordered = sorted(dict.fromkeys(findings), key=lambda one: one.severity != "serious")
    return [Caution(f"Warning: {one.message}", one.remedy) for one in ordered if one.is_warning]


def opening(headline: str, findings: Sequence[Finding]) -> list[Block]:
    """How a result without a decision begins: the warnings, and under them the answer."""
    if not is_undermined(findings):
        return [*warnings(findings), Lead(headline)]
    at_face_value = Paragraph(f"Only if the data is right as it stands: {headline}")
    return [*warnings(findings), Lead(NO_VERDICT), at_face_value]


def assumptions(findings: Iterable[Finding | str], title: str = "Assumptions") -> list[Block]:
    """The findings that are no warnings, among sentences of the report's own."""
    kept = (one for one in findings if isinstance(one, str) or not one.is_warning)
    return bullets(title, kept)


def questions_for_partner(curves: Curves) -> list[Block]:
    asked = curves.provenance.get("ask_partner")  # a file from elsewhere may hold anything here
    questions = map(str, asked) if isinstance(asked, list | tuple) else ()
    return bullets("Worth asking the partner", questions)


def paragraph(text: str) -> list[Block]:
    return [Paragraph(text)] if text else []


def hint(text: str) -> list[Block]:
    return [Hint(text)] if text else []


def facts(rows: Mapping[str, Iterable[str | Finding]]) -> Facts:
    """Without the labels that have nothing to say."""
    kept = {label: [line for line in lines if line] for label, lines in rows.items()}
    return Facts({label: lines for label, lines in kept.items() if lines})


def bullets(title: str, lines: Iterable[str | Finding]) -> list[Block]:
    """A list, or nothing where it would be empty."""
    kept = [line for line in lines if line]
    return [Bullets(title, kept)] if kept else []
