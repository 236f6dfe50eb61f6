"""Cells as numbers and as IDs. What a cell becomes never depends on another cell."""

from collections.abc import Mapping

import polars as pl

from colgame.common.cells import BLANKS, MISSING, read_number

# From a cell in lower case to its rating, or to None for unrated.
Spellings = Mapping[str, float | None]

# What stands in for the ID of someone who is not signed in. Not 0, where many numberings start.
_NOBODY = [
    *MISSING,
    *("guest", "anonymous", "anon", "unknown", "undefined", "(not set)", "(none)", "gast"),
    *("invité", "invitado", "-1", "-1.0", "00000000-0000-0000-0000-000000000000"),
]
_DRESSED_NUMBER = r"""^(?:(\d+)\.0+|'(\d+)|="(\d+)")$"""  # by pandas, and for Excel


def as_text(cells: pl.Series) -> pl.Series:
    """Cells as a CSV would hold them, with null for blank ones: the number 7.0 becomes "7"."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        spelled = [None if cell is None else str(cell) for cell in cells.to_list()]
        cells = pl.Series(cells.name, spelled, pl.String)
    texts = cells.cast(pl.String)
    together = texts.str.join("")[0]  # searching this takes half as long as trimming each cell
    if any(blank in together for blank in BLANKS):
        texts = texts.str.strip_chars(BLANKS)
    return texts.replace("", None) if (texts == "").any() else texts


def is_ascii(texts: pl.Series) -> bool:
    return (texts.str.len_bytes() == texts.str.len_chars()).all()


def same_spelling(texts: pl.Series) -> pl.Series:
    """One spelling for what looks alike: accents composed, and no no-break spaces."""
    if is_ascii(texts):
        return texts
    return texts.str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)


def as_words(cells: pl.Series) -> pl.Series:
    return same_spelling(as_text(cells)).str.to_lowercase()


def count_alike(distinct: pl.Series) -> int:
    """How many of these texts would fall together with another if case and width were ignored."""
    folded = (distinct if is_ascii(distinct) else distinct.str.normalize("NFKC")).str.to_lowercase()
    return len(distinct) - folded.n_unique()


def as_ids(cells: pl.Series) -> pl.Series:
    """IDs in their one spelling.

    >>> as_ids(pl.Series([" 007", "7.0", "7.5", "'08", "1.01000e+02", "9.78E+12"])).to_list()
    ['007', '7', '7.5', '08', '101', '9.78E+12']
    """
    texts = same_spelling(as_text(cells))
    if not texts.str.contains_any([".", "'", "=", "+"]).any():
        return texts
    # NumPy and R write whole numbers in scientific notation, without losing a digit.
    numbers = texts.cast(pl.Float64, strict=False)
    decimals = texts.str.extract(r"^\d\.(\d+)[Ee]\+\d\d$").str.len_bytes().cast(pl.Float64)
    has_all_digits = texts.str.contains(r"^\de\+0\d$") | (numbers < 10 ** (decimals + 1))
    is_whole = (has_all_digits & (numbers < 2**53) & (numbers % 1 == 0)).fill_null(False)
    texts = numbers.cast(pl.Int64, strict=False).cast(pl.String).zip_with(is_whole, texts)
    return texts.str.replace(_DRESSED_NUMBER, "$1$2$3")


def names_nobody(cells: pl.Series) -> pl.Series:
    """True for a blank cell, "NA", "guest" and the like."""
    return as_words(cells).is_in(_NOBODY).fill_null(True)


def as_numbers(cells: pl.Series, spellings: Spellings | None = None) -> tuple[pl.Series, pl.Series]:
    """Finite numbers, null where there is none; and which cells hold something else instead.

    A lone comma is a decimal comma, since no rating runs into the thousands.
    """
    if spellings:
        words = as_words(cells)
        is_spelled = words.is_in(list(spellings)).fill_null(False)
        others, unreadable = as_numbers(words.set(is_spelled, None))
        codes = {n: to for cell, to in spellings.items() if (n := read_number(cell)) is not None}
        meant = words.replace_strict(spellings, default=None, return_dtype=pl.Float64)
        return meant.zip_with(is_spelled, others.replace(codes) if codes else others), unreadable
    if not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.String)):
        cells = as_text(cells)
    numbers = cells.cast(pl.Float64, strict=False).fill_nan(None)
    unreadable = numbers.is_infinite().fill_null(False)
    if cells.dtype == pl.String and numbers.null_count() > cells.null_count():
        texts = as_text(cells)
        numbers = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        numbers = numbers.fill_nan(None)
        is_filled = ~texts.str.to_lowercase().is_in(list(MISSING)).fill_null(True)
        if odd := texts.filter(is_filled & numbers.is_null()).unique().to_list():
            spelled = [read_number(text) for text in odd]
            read = texts.replace_strict(odd, spelled, default=None, return_dtype=pl.Float64)
            numbers = numbers.fill_null(read)
        unreadable = is_filled & ~numbers.is_finite().fill_null(False)
    return (numbers.set(unreadable, None) if unreadable.any() else numbers), unreadable
