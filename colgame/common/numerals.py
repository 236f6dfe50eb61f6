"""Numbers as people and spreadsheets write them: 3,5 and 1,234.5 and 12% and (0.4)."""

import math
import re
import unicodedata
from collections.abc import Iterable

# What stands for "no value" where a number is expected, in lower case.
MISSING = frozenset(
    {"", "?", "-", "--", ".", "na", "n/a", "n.a.", "nan", "null", "none", r"\n", "<na>", "#n/a"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{2})*([,' ]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([.' ]\d{3})+(,\d*)?"),
}
_GLYPHS = str.maketrans("\u2212\u2013\u2019", "--'", "$€£¥\0")
_LONGEST = 64


def read_number(text: str, mark: str | None = None) -> float | None:
    """The finite number that ``text`` spells, or None. A percentage becomes a fraction.

    ``mark`` is the decimal mark. Without one, a lone point or comma is taken as decimal.
    """
    if len(text) > _LONGEST:
        return None
    if mark is None:
        marks = ",." if "," in text else ".,"
        return next((n for n in (read_number(text, m) for m in marks) if n is not None), None)
    digits = unicodedata.normalize("NFKC", text).translate(_GLYPHS).strip()
    digits, is_percent = re.subn(r" ?%(?=[)-]?$)", "", digits)
    if digits.startswith("(") and digits.endswith(")"):
        digits = f"-{digits[1:-1]}"
    elif digits.endswith("-"):
        digits = f"-{digits[:-1]}"
    if _GROUPED[mark].fullmatch(digits):
        digits = re.sub(f"[^-0-9{mark}]", "", digits)
    elif mark == "," and "." in digits:
        return None
    digits = digits.replace(mark, ".")
    if not _PLAIN.fullmatch(digits) or not math.isfinite(number := float(digits)):
        return None
    # Rounding makes 0.17% the very same float as 0.0017.
    return float(f"{number / 100:.15g}") if is_percent else number


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark of the first text that reads in one way only; None if all are like 12 or 1,234."""
    for text in texts:
        marks = [mark for mark in ".," if read_number(text, mark) is not None]
        if len(marks) == 1:
            return marks[0]
    return None
