"""What every format is turned into: columns, delivered in batches that know their lines."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import polars as pl

from colgame.common.cells import BLANKS
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding, Severity
from colgame.data.reading.values import Spellings, as_numbers

LINE = "\0line"  # the extra column of each batch; no name from a file can collide with it
BASKET = "(line)"  # where a row held a whole basket, the column of its line
SPILL = "\x1f"  # between the cells of such a row, in its last column
BATCH_ROWS = 2**18
LARGE_SHARE = 0.1  # of the rows: dropping as many is a warning

_SAMPLE_ROWS, _HEAD_ROWS = 20_000, 1000


class Notes:
    """Findings for the user, each said once, and counts that grow while batches are read.

    Notes travel into results that are handed on, so they give lines and never quote a cell.
    """

    def __init__(self) -> None:
        self._counts: dict[Finding, int | None] = {}

    def add(self, code: str, sentence: str, severity: Severity = "note", remedy: str = "") -> None:
        self.keep(Finding(code, sentence, severity, remedy))

    def keep(self, finding: Finding) -> None:
        self._counts[finding] = None

    def count(self, code: str, sentence: str, number: int = 1, remedy: str = "") -> None:
        """Add to the count that takes the place of ``{}`` in ``sentence``."""
        if number:
            key = Finding(code, sentence, remedy=remedy)
            self._counts[key] = (self._counts.get(key) or 0) + number

    def total(self, code: str) -> int:
        return sum(number or 0 for one, number in self._counts.items() if one.code == code)

    def findings(self) -> tuple[Finding, ...]:
        return tuple(
            one if number is None else replace(one, message=one.message.format(f"{number:,}"))
            for one, number in self._counts.items()
        )


@dataclass(frozen=True, eq=False)
class Source:
    """A file or an object, with what the user has said of it and what is noted about it.

    Attributes:
        place: Its name in errors.
        layout: As the option, with None for any. A "list" may have one cell on each line.
        unit: What the ``LINE`` column counts: "line", "row", ...
    """

    place: str
    header: bool | None = None
    layout: str | None = "long"
    unit: str = "line"
    notes: Notes = field(default_factory=Notes)

    def error(self, problem: str, line: int | None = None) -> ColgameError:
        where = "" if line is None else f", {self.unit} {line}"
        cause = "".join(f" {one.text}" for one in self.notes.findings() if one.code == "encoding")
        return ColgameError(f"{self.place}{where}: {problem}{cause * (not problem.isascii())}")

    def no_rows(self) -> ColgameError:
        return self.error("empty, with no rows of data. Check the path, or export it again.")

    def sheet(
        self, batches: Iterable[pl.DataFrame], form: str, unit: str = "line", *, named: bool = True
    ) -> "Sheet":
        filled = (batch for batch in batches if batch.height)
        if (first := next(filled, None)) is None:
            raise self.no_rows()
        sample, batches = first.head(_SAMPLE_ROWS).drop(LINE), chain([first], filled)
        source = self.place, self.header, self.layout, unit, self.notes
        return Sheet(*source, form=form, named=named, sample=sample, batches=batches)


@dataclass(frozen=True, eq=False, kw_only=True)
class Sheet(Source):
    """A table on its way in. ``batches`` can be read once.

    Attributes:
        form: The format, as ``inspect`` shows it.
        named: Whether the source names its columns; if not, they are c1, c2, ...
        sample: The first rows.
        separator: Of delimited text.
        spellings: The ratings that words and codes stand for.
    """

    form: str
    named: bool
    sample: pl.DataFrame
    batches: Iterator[pl.DataFrame]
    separator: str | None = None
    spellings: Spellings = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return self.sample.columns

    def head(self, name: str) -> pl.Series:
        """Enough of a column to tell what kind of thing it holds."""
        return self.sample[name].head(_HEAD_ROWS)

    def numbers(self, name: str) -> pl.Series | None:
        """The first numbers, if most filled cells are; a few bad ones are reported later."""
        numbers, unreadable = as_numbers(self.head(name), self.spellings)
        return numbers.drop_nulls() if numbers.count() > unreadable.sum() else None

    def mapped(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> "Sheet":
        """The sheet with each batch changed."""
        new = self.sheet(map(change, self.batches), self.form)
        return replace(self, sample=new.sample, batches=new.batches)


def numbered(frame: pl.DataFrame, first: int) -> pl.DataFrame:
    return frame.with_row_index(LINE, first).select(pl.exclude(LINE), pl.col(LINE).cast(pl.Int64))


def column_names(header: Sequence[str]) -> list[str]:
    """Distinct names: cN where the Nth is blank, and "x (2)" for the second "x"."""
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(header, 1):
        name = stem = " ".join(cell.strip(BLANKS).split()) or f"c{position}"
        if name == "*" or (name[0], name[-1]) == ("^", "$"):  # patterns, to polars
            name = stem = f"({name})"
        while name in seen:
            seen[stem] += 1
            name = f"{stem} ({seen[stem]})"
        seen[name] = 1
        names.append(name)
    return names


def quoted(value: object, most: int = 60) -> str:
    """A value from a file, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= most else f"{text[:most]}...")


def listed(names: Sequence[str], most: int = 12) -> str:
    """The first few, cut short unless that makes two look alike."""
    cuts = ([quoted(name, length) for name in names[:most]] for length in (30, 100, 1000))
    told_apart = (cut for cut in cuts if len(set(cut)) == len(set(names[:most])))
    shown = ", ".join(next(told_apart, [quoted(name) for name in names[:most]]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
