"""IDs as numbers, without a Python object for each row."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from colgame.data.reading.sheet import Notes, as_text, same_spelling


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
        texts = same_spelling(texts)
        if texts.str.contains(r"^\d+\.0$").all():
            notes.add("ids-tidied", f"Every {self._role} ID ended in '.0', which was removed.")
            texts = texts.str.strip_suffix(".0")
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
        return texts
