"""Cutting lines of text into cells, and reading the numbers that people write in them."""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

SEPARATORS = {"\t": "tab", "::": "'::'", ";": "semicolon", ",": "comma", "|": "pipe", " ": "space"}
COMMENT_MARKS = ("#", "%", "//", "```")
REMARK = r"(?:#+|%+|//+)(?: (?!\d+[,;\t])|\n|$)|```"
BLANKS = " \t\n\0\xa0\u2009\u200b\u202f\u3000"

_SAMPLE_LINES = 100
_SAMPLE_CELLS = 40
_DECLARATION = re.compile(r'"?sep=([\t;,| ])"?', re.IGNORECASE)
_QUOTED = re.compile(r'(?<![^\s,;|:=])"[^"]*(?:""[^"]*)*"')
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
    rows = [line for line in lines[: 10 * _SAMPLE_LINES] if line.strip() and not is_remark(line)]
    unquoted = _QUOTED.sub("x", "\n".join(rows)).split("\n")[:_SAMPLE_LINES]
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
        tabbed = 2 * sum("\t" in line.strip() and line[0] != " " for line in lines) > len(lines)
        return count * (0.9 if cleanness == 1 and not tabbed else 0.4 * cleanness)
    return count * (max(cleanness, 0.6) if separator == "\t" else cleanness)


def _cleanness(cell: str) -> float:
    if _SIGNS_OF_A_WRONG_CUT.search(cell):
        return 0.1 if read_number(cell) is None else 1.0
    return 0.5 if " " in cell else 1.0


def is_remark(line: str) -> bool:
    """``# text`` is a comment wherever it stands. ``#1001`` may well begin a row."""
    is_comment = line.startswith(COMMENT_MARKS) and re.match(REMARK, line)
    return bool(is_comment or (len(line) < 8 and _DECLARATION.fullmatch(line)))


def split_rows(
    lines: list[str], separator: str, more: Iterable[list[str]] = ()
) -> Iterator[tuple[int, list[str]]]:
    """The number of each row's first line, counted from 1, and its cells; a comment has none.

    Quotes follow RFC 4180, and ``lines`` grows by ``more`` while one is open. Where they do not
    pair up, as in a title that starts with one, the line is cut at every separator, so that a
    stray quote never swallows the rows below it.
    """
    delimiter, position, further = "\x1f" if separator == "::" else separator, 0, iter(more)

    def onwards(place: int) -> Iterator[str]:
        while place < len(lines):
            yield f"{lines[place].strip(' ').replace(separator, delimiter)}\n"
            place += 1
            if place == len(lines):
                lines.extend(next(further, ()))

    while position < len(lines):
        line, position = lines[position], position + 1
        number, cells = position, line.split(None if separator == " " else separator)
        if is_remark(line):
            cells = []
        elif '"' in line:
            texts = onwards(number - 1)
            reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                cells = [cell.replace(delimiter, separator) for cell in next(reader)]
                position += reader.line_num - 1
            except csv.Error:
                cells = [re.sub(r'^\s*"(.*)"\s*$', r"\1", cell) for cell in cells]
        yield number, [cell.strip(BLANKS) for cell in cells]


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
