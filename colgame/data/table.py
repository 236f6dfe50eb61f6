"""A table of text cells, which become numbers or labels where a method asks for them."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.findings import Finding, Noted


@dataclass(frozen=True, eq=False)
class Labels:
    """What is to be predicted.

    Attributes:
        values: For each row, a position in ``classes``, or the number itself where that is None.
        classes: The sorted class names; None where the column holds more than two numbers.
    """

    values: Floats = field(repr=False)
    classes: tuple[str, ...] | None


@dataclass(frozen=True, eq=False)
class Table(Noted):
    """Rows of text, with null for a missing cell.

    Attributes:
        findings: What the reader assumed or skipped; ``notes`` has them as sentences.
        form: The format that it was read from.
    """

    name: str
    frame: pl.DataFrame = field(repr=False)
    findings: tuple[Finding, ...] = ()
    form: str = ""

    def __len__(self) -> int:
        return self.frame.height

    def column(self, name: str, option: str) -> pl.Series:
        """The column that the flag ``option`` names."""
        if name not in self.frame.columns:
            raise unknown_choice(f"{self.name}, {option}", name, self.frame.columns)
        return self.frame[name]

    def numbers(self, name: str) -> Floats | None:
        """The column as numbers, with NaN for missing; None if any cell is something else."""
        cells = self.column(name, "column")
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() > cells.null_count() or not numbers.is_finite().all():
            return None
        return numbers.to_numpy(writable=True)

    def labels(self, name: str, option: str) -> Labels:
        """The column as classes, or as numbers where it holds more than two distinct ones."""
        cells = self.column(name, option)
        if cells.has_nulls():
            raise ColgameError(
                f"{self.name}, column {name!r}: {cells.null_count():,} rows have no label, first "
                f"data row {cells.is_null().arg_true()[0] + 1:,}. Remove those rows, or name "
                f"another column with {option}."
            )
        numbers = self.numbers(name)
        if numbers is None:
            names, values = np.unique(
                cells.str.strip_suffix(".").to_numpy().astype(str), return_inverse=True
            )
            return Labels(values.astype(float), tuple(names.tolist()))
        distinct, values = np.unique(numbers, return_inverse=True)
        if len(distinct) > 2:
            return Labels(numbers, None)
        return Labels(values.astype(float), tuple(f"{number:.15g}" for number in distinct))
