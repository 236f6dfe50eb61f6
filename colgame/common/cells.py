"""Cutting lines of text into cells, and reading the numbers that people write in them."""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

SEPARATORS = {"\t": "tab", "::": "'::'", ";": "semicolon", ",": "comma", "|": "pipe", " ": "space"}
COMMENT_MARKS = ("#", "%", "//", "```")
BLANKS = " \t\n\0\xa0\u2009\u200b\u202f\u3000"

_SAMPLE_LINES = 100
_SAMPLE_CELLS = 40
_DECLARATION = re.compile(r'"?sep=([\t;,| ])"?', re.IGNORECASE)
_REMARK = re.compile(r"(#+|%+|//+)(\s|$)|```")
_SIGNS_OF_A_WRONG_CUT = re.compile(r"[\t;,|]|::")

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


def find_separator(lines: Sequence[str]) -> str:
    """The separator that cuts the most lines into equally many, clean cells."""
    if lines and (declared := _DECLARATION.fullmatch(lines[0])):
        return declared[1]
    rows = [line for line in lines if line.strip() and not _REMARK.match(line)][:_SAMPLE_LINES]
    unquoted = re.sub(r'"[^"]*"', "x", "\n".join(rows)).split("\n")
    scores = {separator: _score(unquoted, separator) for separator in SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else ","


def _score(lines: list[str], separator: str) -> float:
    rows = [line.split(None if separator == " " else separator) for line in lines]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    width, count = widths.most_common(1)[0]
    cells = [
        cell.strip(BLANKS) for row in rows if len(row) == width for cell in row[:_SAMPLE_CELLS]
    ]
    cleanness = sum(map(_cleanness, cells)) / len(cells)
    if separator == " ":  # text is full of spaces, so they must explain the lines entirely
        tabbed = all(line.count("\t") > 1 for line in lines[-3:])
        return count * (0.9 if cleanness == 1 and not tabbed else 0.4 * cleanness)
    return count * cleanness


def _cleanness(cell: str) -> float:
    if _SIGNS_OF_A_WRONG_CUT.search(cell):
        return 0.1 if read_number(cell) is None else 1.0
    return 0.5 if " " in cell else 1.0


def _cut(line: str, separator: str) -> list[str]:
    return line.split() if separator == " " else [c.strip(BLANKS) for c in line.split(separator)]


def is_comment(line: str, separator: str, width: int | None = None) -> bool:
    """``# text`` is a comment. So is ``#text``, unless it is a row of ``width`` cells."""
    if not line.startswith(COMMENT_MARKS):
        return False
    fits = width is None or len(_cut(line, separator)) == width
    return not fits or (bool(_REMARK.match(line)) and not line.startswith("#\t"))


def split_row(line: str, following: Iterator[str], separator: str) -> tuple[list[str], int]:
    """The cells of the row that starts at ``line``, and the number of lines that it takes.

    Quotes follow RFC 4180. Where they do not pair up, as in a title that starts with one, the
    line is cut at every separator, so that a stray quote never swallows the rows below it.
    """
    if '"' not in line:
        return _cut(line, separator), 1
    delimiter = "\x1f" if separator == "::" else separator
    lines = (
        f"{text.strip(' ').replace(separator, delimiter)}\n" for text in chain([line], following)
    )
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = [cell.replace(delimiter, separator) for cell in next(reader)]
    except csv.Error:
        return [re.sub(r'^"(.*)"$', r"\1", cell) for cell in _cut(line, separator)], 1
    return [cell.strip(BLANKS) for cell in cells], reader.line_num


def split_rows(lines: Sequence[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The number of each row's first line, counted from 1, and its cells; comments left out."""
    position = 0
    while position < len(lines):
        line, taken = lines[position], 1
        if not is_comment(line, separator):
            following = (lines[later] for later in range(position + 1, len(lines)))
            cells, taken = split_row(line, following, separator)
            yield position + 1, cells
        position += taken


def read_number(text: str, mark: str | None = None) -> float | None:
    """The finite number that ``text`` spells, such as 3,5 or 1,234.5 or (0.4), or None.

    A percentage becomes a fraction. ``mark`` is the decimal mark. Without one, a lone point or
    comma is taken as decimal.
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
