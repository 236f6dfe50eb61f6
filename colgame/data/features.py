"""A table's columns as model inputs: category codes and scaled numbers.

Every row is encoded, but vocabularies and scales come from the training rows alone, so held-out
rows cannot leak into them.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.findings import Finding
from colgame.data.table import Table

RARE = 0  # the code shared by values that training saw too seldom, or never
MISSING_SUFFIX = " is missing"

_CODE_NAME = re.compile(r"(^|[\W_])(id|code|zip|user|item)$", re.IGNORECASE)
_CAMEL_ID = re.compile(r"[a-z]I[dD]$")
_FEW_VALUES = 10
_MANY_VALUES = 200
_LINEAR_REACH = 3.0


@dataclass(frozen=True, eq=False)
class Features:
    """Encoded rows.

    Attributes:
        categories: The names of the columns of ``codes``.
        sizes: How many codes each of them has, ``RARE`` included.
        codes: Indexed [row, category], each within ``range(size)``.
        numeric: The names of the columns of ``numbers``.
        numbers: Indexed [row, numeric column]; finite, centred, and of about unit spread.
    """

    categories: tuple[str, ...]
    sizes: tuple[int, ...]
    codes: Ints
    numeric: tuple[str, ...]
    numbers: Floats

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Ints | Mask) -> Self:
        return replace(self, codes=self.codes[rows], numbers=self.numbers[rows])


def encode_features(
    table: Table,
    columns: Sequence[str],
    train: Ints | Mask,
    *,
    min_count: int = 2,
    categorical: Collection[str] = (),
) -> Features:
    """Encode ``columns`` for all rows, learning from the rows ``train``.

    Text, the columns in ``categorical`` and whole numbers that look like codes are categories;
    being missing counts as one more value. A missing number becomes the median, and where training
    has such gaps a 0/1 column named "NAME is missing" follows.
    """
    codes: dict[str, Ints] = {}
    numbers: dict[str, Floats] = {}
    for name in columns:
        values = None if name in categorical else table.numbers(name)
        if values is None or _holds_codes(name, values[train]):
            texts = table.frame[name].rank("dense").fill_null(0).to_numpy()
            codes[name] = _frequent_codes(texts, train, min_count)
            continue
        numbers[name] = _scaled(values, train)
        gaps = ~np.isfinite(values)
        if gaps[train].any():
            numbers[name + MISSING_SUFFIX] = gaps.astype(float)
    rows = table.frame.height
    return Features(
        categories=tuple(codes),
        sizes=tuple(int(column.max()) + 1 for column in codes.values()),
        codes=np.array(list(codes.values()), dtype=np.int64).reshape(-1, rows).T.copy(),
        numeric=tuple(numbers),
        numbers=np.array(list(numbers.values()), dtype=np.float32).reshape(-1, rows).T.copy(),
    )


def encoding_findings(table: Table, features: Features) -> list[Finding]:
    """The guesses that a user should be able to check."""
    sizes = dict(zip(features.categories, features.sizes, strict=True))
    unique = [name for name, size in sizes.items() if size == 1]
    coded = [name for name, size in sizes.items() if size > 3 and table.numbers(name) is not None]
    guesses = (
        ("numbers-as-categories", "Numbers read as categories", coded),
        ("columns-unique", "Of no use, as no value recurs", unique),
    )
    return [Finding(code, f"{say}: {', '.join(names)}.") for code, say, names in guesses if names]


def _frequent_codes(keys: Ints, train: Ints | Mask, min_count: int) -> Ints:
    """1, 2, ... for the keys that occur ``min_count`` times in training; ``RARE`` for the rest."""
    distinct, position = np.unique(keys, return_inverse=True)
    frequent = np.bincount(position[train], minlength=len(distinct)) >= min_count
    return np.where(frequent, np.cumsum(frequent), RARE)[position]


def _holds_codes(name: str, values: Floats) -> bool:
    """Whether a numeric column names things rather than measures them.

    That is assumed of whole numbers with a name such as ``user_id``, with few distinct values, or
    with many that fill the range from zero as serial numbers do.
    """
    distinct = np.unique(values[np.isfinite(values)])
    if (distinct != np.round(distinct)).any():
        return False
    if _CODE_NAME.search(name) or _CAMEL_ID.search(name):
        return True
    count = len(distinct)
    serial = count >= _MANY_VALUES and distinct[0] >= 0 and count > 0.5 * distinct[-1]
    return count <= _FEW_VALUES or bool(serial)


def _scaled(values: Floats, train: Ints | Mask) -> Floats:
    """Centre on the median, scale by the central 90%, and grow only as a logarithm past 3."""
    known = np.isfinite(values)
    seen = values[train][known[train]]
    low, median, high = np.quantile(seen, [0.05, 0.5, 0.95])
    spread = (high - low) / 3.29 or seen.std() or 1.0  # 3.29 makes it a Gaussian's deviation
    scores = (np.where(known, values, median) - median) / spread
    inner = np.clip(scores, -_LINEAR_REACH, _LINEAR_REACH)
    return inner + np.sign(scores) * np.log1p(np.abs(scores - inner))
