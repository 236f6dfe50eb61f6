"""What a result tells its reader beside the numbers."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

# A note is an assumption. A warning stands above the verdict. A serious one undermines it.
Severity = Literal["note", "warning", "serious"]

_WARNING = "Warning: "


@dataclass(frozen=True)
class Finding:
    """Programs go by ``code`` and ``severity``; ``message`` is for people."""

    code: str
    message: str
    severity: Severity = "note"

    @property
    def is_warning(self) -> bool:
        return self.severity != "note"

    def __str__(self) -> str:
        return _WARNING * self.is_warning + self.message


def sentences(findings: Iterable[Finding]) -> tuple[str, ...]:
    return tuple(map(str, findings))


def warnings_in(findings: Iterable[Finding]) -> list[dict[str, str]]:
    """The ``"warnings"`` of a command's JSON."""
    return [asdict(one) for one in dict.fromkeys(findings) if one.is_warning]


def stored_findings(findings: Iterable[Finding], *, prose: str = "notes") -> dict[str, Any]:
    """The keys that keep findings in a file: whole, and under ``prose`` as sentences."""
    kept = list(findings)
    return {prose: list(sentences(kept)), "findings": [asdict(one) for one in kept]}


def restored_findings(stored: Mapping[str, Any], *, prose: str = "notes") -> tuple[Finding, ...]:
    """The reverse of ``stored_findings``. A file may hold sentences alone, without codes."""
    coded = [Finding(**one) for one in stored.get("findings") or ()]
    known = set(sentences(coded))
    return (*coded, *(_uncoded(line) for line in stored.get(prose) or () if line not in known))


def _uncoded(sentence: str) -> Finding:
    message = sentence.removeprefix(_WARNING)
    return Finding("stored", message, "note" if message == sentence else "warning")
