"""What ``interactions`` is asked, and which rows each repeat gets."""

from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.streams import stream
from colgame.data.table import Table
from colgame.data.target import Target

TEST_SHARE = 0.25
_VALIDATION_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class InteractionStudy:
    """All that decides a model's scores. ``partner_columns`` are among ``columns``."""

    table: Table
    label: str
    positive: str
    target: Target
    columns: tuple[str, ...]
    partner_columns: tuple[str, ...]
    repeats: int
    seed: int


def split_rows(labels: Floats, number: int, repeats: int, seed: int) -> tuple[Ints, Ints, Ints]:
    """Training, validation and test rows, each with both classes in proportion.

    No repeat trains or validates on any repeat's test rows, and no two share a test row.
    """
    parts = []
    for value in (0, 1):
        rows = stream(seed, "test rows", value).permutation(np.flatnonzero(labels == value))
        held = round(TEST_SHARE * len(rows))
        rest = stream(seed, "validation rows", number, value).permutation(rows[held:])
        validating = max(1, round(_VALIDATION_SHARE * len(rest)))
        parts.append((rest[validating:], rest[:validating], rows[:held][number::repeats]))
    train, validation, test = (np.concatenate(classes) for classes in zip(*parts, strict=True))
    return train, validation, test
