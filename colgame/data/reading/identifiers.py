"""IDs as numbers, without a Python object for each row."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from colgame.data.reading.sheet import Notes, as_text, count_alike, same_spelling


class Identifiers:
    """Collects one column of IDs, batch by batch, at four bytes a row."""

    def __init__(self, role: str) -> None:
        self._role = role
        self._type = pl.Categorical(pl.Categories.random())
        self._parts: list[pl.Series] = []

    def add(self, texts: pl.Series) -> None:
        self._parts.append(texts.cast(self._type))

    def finish(self, notes: Notes) -> tuple[NDArray[np.int32], pl.Series]:
        """Each row's position among the sorted distinct IDs, and those IDs."""
        column = pl.concat(self._parts, rechunk=False)
        self._parts.clear()
        distinct = column.unique()
        codes = distinct.to_physical().to_numpy()
        texts = self._tidied(as_text(distinct), notes)
        positions = np.zeros(codes.max() + 1, np.int32)
        positions[codes] = texts.rank("dense").to_numpy() - 1
        return positions[column.to_physical().to_numpy()], texts.unique().sort().alias(self._role)

    def _tidied(self, texts: pl.Series, notes: Notes) -> pl.Series:
        texts = _spelled_out(same_spelling(texts))
        if texts.str.contains(r"^\d+\.0+$").all():
            notes.add("ids-tidied", f"Every {self._role} ID ended in '.0', which was removed.")
            texts = texts.str.replace(r"\.0+$", "")
        notes.count(
            "ids-rounded",
            f"Some {self._role} IDs are in scientific notation: {{}}. A spreadsheet has probably "
            "rounded them, which merges different ones; export that column as text.",
            int(texts.str.contains(r"^\d([.,]\d+)?[Ee]\+\d+$").sum()),
        )
        bare = texts.filter(texts.str.contains(r"^0\d+$")).str.replace(r"^0+(\d)", "$1")
        notes.count(
            "ids-alike",
            f"IDs are text, so 007 is not 7; {self._role} IDs that differ from another only in "
            "leading zeros: {}.",
            int(bare.is_in(texts.implode()).sum()),
        )
        notes.count(
            "ids-alike",
            f"Letter case and width count; {self._role} IDs that differ from another only in "
            "those: {}.",
            count_alike(texts.unique()),
        )
        return texts


def _spelled_out(texts: pl.Series) -> pl.Series:
    """Whole numbers in scientific notation that lost no digit, as NumPy and R write them."""
    if not texts.str.contains("+", literal=True).any():
        return texts
    numbers = texts.cast(pl.Float64, strict=False)
    decimals = texts.str.extract(r"^\d\.(\d+)[Ee]\+\d\d$").str.len_bytes().cast(pl.Float64)
    is_round = texts.str.contains(r"^\de\+0\d$")
    is_exact = (
        (is_round | (numbers < 10 ** (decimals + 1))) & (numbers < 2**53) & (numbers % 1 == 0)
    )
    whole = numbers.cast(pl.Int64, strict=False).cast(pl.String)
    return whole.zip_with(is_exact.fill_null(False), texts)
