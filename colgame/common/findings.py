"""What a result tells its reader beside the numbers."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, get_args

# A note is an assumption. A warning stands above the verdict. A serious one undermines it.
Severity = Literal["note", "warning", "serious"]

_WARNING = "Warning: "


@dataclass(frozen=True)
class Finding:
    """Programs go by ``code`` and ``severity``; the sentences are for people.

    Attributes:
        message: What is the case. It names no option, so it can stand on a page.
        remedy: What to type or do about it, for whoever runs colgame.
    """

    code: str
    message: str
    severity: Severity = "note"
    remedy: str = ""

    @property
    def text(self) -> str:
        return f"{self.message} {self.remedy}".rstrip()

    @property
    def is_warning(self) -> bool:
        return self.severity != "note"

    def about(self, subject: str) -> "Finding":
        """The same finding, saying which file or party it concerns."""
        return replace(self, message=f"{subject}: {self.message}")

    def __str__(self) -> str:
        return _WARNING * self.is_warning + self.text


class Noted:
    """Base of a class with ``findings``, which it offers as sentences too."""

    findings: tuple[Finding, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(self.findings)


def is_undermined(findings: Iterable[Finding]) -> bool:
    """Whether a verdict on this data may claim no confidence."""
    return any(one.severity == "serious" for one in findings)


def sentences(findings: Iterable[Finding]) -> tuple[str, ...]:
    return tuple(map(str, findings))


def warnings_in(findings: Iterable[Finding]) -> list[dict[str, str]]:
    """The ``"warnings"`` of a command's JSON."""
    return [
        {"code": one.code, "message": one.text, "severity": one.severity}
        for one in dict.fromkeys(findings)
        if one.is_warning
    ]


def stored_findings(findings: Iterable[Finding], *, prose: str = "notes") -> dict[str, Any]:
    """The keys that keep findings in a file: whole, and under ``prose`` as sentences."""
    kept = list(findings)
    return {prose: list(sentences(kept)), "findings": [asdict(one) for one in kept]}


def restored_findings(stored: Mapping[str, Any], *, prose: str = "notes") -> tuple[Finding, ...]:
    """The reverse of ``stored_findings``. A file may hold sentences alone, without codes."""
    coded = {str(one): one for entry in _listed(stored, "findings") if (one := _coded(entry))}
    lines = dict.fromkeys([*map(str, _listed(stored, prose)), *coded])
    return tuple(coded.get(line) or _uncoded(line) for line in lines)


def _listed(stored: Mapping[str, Any], key: str) -> Iterable[object]:
    entries = stored.get(key)
    return entries if isinstance(entries, list | tuple) else ()


def _coded(entry: Any) -> Finding | None:
    """None for anything else: a file from elsewhere may use the key in its own way."""
    match entry:
        case {"code": str(code), "message": str(message), "severity": severity}:
            if severity in get_args(Severity):
                return Finding(code, message, severity, str(entry.get("remedy", "")))
    return None


def _uncoded(sentence: str) -> Finding:
    message = sentence.removeprefix(_WARNING.strip())
    return Finding("stored", message.lstrip(), "note" if message == sentence else "warning")
