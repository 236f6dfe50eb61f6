"""Cutting lines of text into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from colgame.common.numerals import read_number

SEPARATORS = {"\t": "tab", "::": "'::'", ";": "semicolon", ",": "comma", "|": "pipe", " ": "space"}
COMMENT_MARKS = ("#", "%", "//", "```")
BLANKS = " \t\n\0\xa0\u2009\u200b\u202f\u3000"

_SAMPLE_LINES = 100
_SAMPLE_CELLS = 40
_DECLARATION = re.compile(r'"?sep=([\t;,| ])"?', re.IGNORECASE)
_REMARK = re.compile(r"(#+|%+|//+)(\s|$)|```")
_SIGNS_OF_A_WRONG_CUT = re.compile(r"[\t;,|]|::")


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
