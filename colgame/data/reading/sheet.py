"""What every format is turned into: columns, delivered in batches that know their lines."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl

from colgame.common.cells import BLANKS
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding, Severity

LINE = "\0line"  # the extra column of each batch; no name from a file can collide with it
BATCH_ROWS = 2**18
LARGE_SHARE = 0.1  # of the rows: dropping as many is a warning

_SAMPLE_ROWS = 1000


class Notes:
    """Findings for the user, each said once, and counts that grow while batches are read.

    Notes travel into results that are handed on, so they give lines and never quote a cell.
    """

    def __init__(self) -> None:
        self._counts: dict[Finding, int | None] = {}

    def add(self, code: str, sentence: str, severity: Severity = "note", remedy: str = "") -> None:
        self._counts[Finding(code, sentence, severity, remedy)] = None

    def count(self, code: str, sentence: str, number: int = 1, remedy: str = "") -> None:
        """Add to the count that takes the place of ``{}`` in ``sentence``."""
        if number:
            key = Finding(code, sentence, remedy=remedy)
            self._counts[key] = (self._counts.get(key) or 0) + number

    def has(self, code: str) -> bool:
        return any(one.code == code for one in self._counts)

    def total(self, code: str) -> int:
        return sum(number or 0 for one, number in self._counts.items() if one.code == code)

    def findings(self) -> tuple[Finding, ...]:
        return tuple(
            one if number is None else replace(one, message=one.message.format(f"{number:,}"))
            for one, number in self._counts.items()
        )


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table on its way in. ``batches`` can be read once.

    Attributes:
        place: The source, as errors name it.
        form: The format, as ``inspect`` shows it.
        unit: What the ``LINE`` column counts: "line", "row", ...
        named: Whether the source names its columns; if not, they are c1, c2, ...
        sample: The first rows.
        separator: Of delimited text.
    """

    place: str
    form: str
    unit: str
    named: bool
    sample: pl.DataFrame
    batches: Iterator[pl.DataFrame]
    notes: Notes
    separator: str | None = None

    @property
    def columns(self) -> list[str]:
        return self.sample.columns

    def at(self, line: int) -> str:
        return f"{self.place}, {self.unit} {line}"


def new_sheet(
    batches: Iterable[pl.DataFrame],
    *,
    place: str,
    form: str,
    notes: Notes,
    unit: str = "line",
    named: bool = True,
) -> Sheet:
    filled = (batch for batch in batches if batch.height)
    first = next(filled, None)
    if first is None:
        raise no_rows(place)
    sample = first.head(_SAMPLE_ROWS).drop(LINE)
    return Sheet(place, form, unit, named, sample, chain([first], filled), notes)


def no_rows(place: str) -> ColgameError:
    return ColgameError(
        f"{place}: empty, with no rows of data. Check the path, or export it again."
    )


def numbered(frame: pl.DataFrame, first: int) -> pl.DataFrame:
    return frame.with_row_index(LINE, first).select(pl.exclude(LINE), pl.col(LINE).cast(pl.Int64))


def in_batches(frame: pl.DataFrame, first: int) -> Iterator[pl.DataFrame]:
    for start in range(0, frame.height, BATCH_ROWS):
        yield numbered(frame.slice(start, BATCH_ROWS), first + start)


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


def as_text(cells: pl.Series) -> pl.Series:
    """Cells as a CSV would hold them, with null for blank ones: the number 7.0 becomes "7"."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        spelled = [None if cell is None else str(cell) for cell in cells.to_list()]
        cells = pl.Series(cells.name, spelled, pl.String)
    texts = cells.cast(pl.String).str.strip_chars(BLANKS)
    return texts.replace("", None) if (texts == "").any() else texts


def same_spelling(texts: pl.Series) -> pl.Series:
    """One spelling for what looks alike: accents composed, and no no-break spaces."""
    if (texts.str.len_bytes() == texts.str.len_chars()).all():
        return texts
    return texts.str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)


def count_alike(distinct: pl.Series) -> int:
    """How many of these texts would fall together with another if case and width were ignored."""
    is_ascii = (distinct.str.len_bytes() == distinct.str.len_chars()).all()
    folded = (distinct if is_ascii else distinct.str.normalize("NFKC")).str.to_lowercase()
    return len(distinct) - folded.n_unique()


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
