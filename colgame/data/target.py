"""Which column of a table is predicted, and which ones it is predicted from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.options import Names
from colgame.data.table import Table

_NAMES_SHOWN = 12
_FEW_VALUES = 10  # so few numbers may well be the codes of classes


@dataclass(frozen=True, eq=False)
class Target:
    """The column to predict.

    Attributes:
        values: 1 for the class ``positive`` and 0 for the others; or numbers, where that is None.
            NaN for a row without a label, which only a vertical party may have.
        findings: What was assumed about the column.
    """

    column: str
    values: Floats
    positive: str | None
    findings: tuple[Finding, ...] = ()

    @property
    def binary(self) -> bool:
        return self.positive is not None

    def is_same_as(self, other: "Target") -> bool:
        return (self.column, self.positive) == (other.column, other.positive)


def name_list(names: Names) -> tuple[str, ...]:
    """``"a,b"`` or ``["a", "b"]`` as distinct names."""
    parts = names.split(",") if isinstance(names, str) else names
    return tuple(dict.fromkeys(name for part in parts if (name := str(part).strip())))


def read_target(table: Table, label: str, positive: str | float | None, prefix: str = "") -> Target:
    """The column ``label``. Of two classes the one that sorts last is positive by default.

    ``prefix`` goes before the options "label" and "positive" where messages name them.
    """
    label_option, option = flag(f"{prefix}label"), flag(f"{prefix}positive")
    labels = table.labels(label, label_option)
    classes, values = labels.classes, labels.values
    if classes is None:
        distinct, positions = np.unique(values, return_inverse=True)
        if positive is None:
            note = Finding(
                "label-as-numbers",
                f"The {len(distinct)} values of {label!r} are treated as numbers and scored by "
                "RMSE.",
                remedy=f"If they name classes, choose one with {option}.",
            )
            return Target(label, values, None, (note,) if len(distinct) <= _FEW_VALUES else ())
        values = positions.astype(float)
        classes = tuple(f"{number:.15g}" for number in distinct)
    place = f"{table.name}, column {label!r}"
    if len(classes) < 2:
        raise ColgameError(f"{place}: every label is {classes[0]!r}. Name another {label_option}.")
    shown = ", ".join(classes[:_NAMES_SHOWN]) + (", ..." if len(classes) > _NAMES_SHOWN else "")
    if positive is None and len(classes) > 2:
        raise ColgameError(
            f"{place}: {len(classes):,} classes ({shown}). Name the one to tell from the rest, "
            f"as in {option} {classes[0]!r}."
        )
    name = classes[-1] if positive is None else str(positive)
    if name not in classes:
        if len(classes) <= _NAMES_SHOWN:
            raise unknown_choice(f"{place}, {option}", name, classes)
        raise ColgameError(f"{place}, {option}: no label is {name!r}. Choose from {shown}")
    note = Finding(
        "positive-class",
        f"The positive class of {label!r} is taken to be {name!r}, not {classes[0]!r}.",
        remedy=f"Change that with {option}.",
    )
    notes = (note,) if positive is None else ()
    return Target(label, (values == classes.index(name)).astype(float), name, notes)


def input_columns(table: Table, taken: Iterable[str | None], ignore: Names) -> tuple[str, ...]:
    """All columns but those ``taken`` for another role and those that ``--ignore`` names."""
    left_out = {*taken, *(table.column(name, flag("ignore")).name for name in name_list(ignore))}
    columns = tuple(name for name in table.frame.columns if name not in left_out)
    if not columns:
        raise ColgameError(
            f"{table.name}: no column is left to predict from. Add some, or {flag('ignore')} fewer."
        )
    return columns
