"""The privacy mechanisms of a vertical partnership, and what each one guarantees.

An epsilon is stated only where it holds for everything that the other party gets to see.
"""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from colgame.common.arrays import Floats, Ints
from colgame.curves.guarantee import Guarantee, epsilon_of
from colgame.data.table import Table
from colgame.privacy.mechanism import levels_at

DELTA = 1e-6
BUCKETS = 64

_PLAIN = {
    "labels": ("gradients", "the labels, which gradients give away; which users are shared"),
    "features": ("embeddings", "whatever embeddings tell of the features; which users are shared"),
}
_LABELS_TOO = "; where the partner protects, those labels themselves in place of gradients"
_PREDICTIONS_TOO = ", and what it predicts from such labels"
_EMBEDDINGS_TOO = "; and embeddings of its features about the same users, for the other's task"
Asset = Literal["labels", "features"]


@dataclass(frozen=True)
class VerticalMechanism:
    """One mechanism.

    Attributes:
        guards: The label holder's labels or the partner's features; None if it suits either party.
        guarantee: At a level above 0.
        needs_labels: Whether the label holder must send labels for it.
    """

    name: str
    guards: Asset | None
    default_levels: tuple[float, ...]
    guarantee: Callable[[float, Asset], Guarantee]
    needs_labels: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets its own entry of the table, so that ``is`` holds there too."""
        return _named, (self.name,)

    def guarantee_at(self, level: float, asset: Asset) -> Guarantee:
        return self.guarantee(level, asset) if level else _withholding(0.0, asset)


@dataclass(frozen=True)
class MechanismAtLevel:
    """One party's mechanism and level."""

    mechanism: VerticalMechanism
    level: float


@dataclass(frozen=True)
class Ladder:
    """One party's mechanism with its levels, and what the party has to lose.

    Attributes:
        besides: What else it sends, because of its partner's mechanism or task.
    """

    mechanism: VerticalMechanism
    levels: tuple[float, ...]
    asset: Asset
    besides: str = ""

    @property
    def rungs(self) -> list[MechanismAtLevel]:
        return [MechanismAtLevel(self.mechanism, level) for level in self.levels]

    @property
    def guarantees(self) -> tuple[Guarantee, ...]:
        own = (self.mechanism.guarantee_at(level, self.asset) for level in self.levels)
        if self.besides == _EMBEDDINGS_TOO:  # which no epsilon covers
            own = (replace(one, unit="none") for one in own)
        return tuple(replace(one, shares=one.shares + self.besides) for one in own)


def flip_rate(level: float) -> float:
    """Randomized response flips a label with probability 1 / (1 + e^epsilon)."""
    odds = math.exp(-epsilon_of(level))
    return odds / (1 + odds)


def flipped(labels: Floats, level: float, random: np.random.Generator) -> Floats:
    """Drawn once and then reused, so that any number of epochs costs the one epsilon."""
    return np.where(random.random(len(labels)) < flip_rate(level), 1 - labels, labels)


def blind_codes(table: Table, columns: Sequence[str]) -> Ints:
    """Each cell as one of ``BUCKETS`` codes, which depends on no other cell.

    A vocabulary or a scale fitted to the table would let one row sway the embeddings of others,
    which the guarantee does not allow. Numbers go by quarter octave, and text by its hash.
    """
    codes = []
    for name in columns:
        cells = table.frame[name].fill_null("")
        distinct = cells.unique()
        buckets = [_bucket(cell) % BUCKETS for cell in distinct]
        codes.append(cells.replace_strict(distinct, buckets, return_dtype=pl.Int64).to_numpy())
    return np.column_stack(codes)


def _bucket(cell: str) -> int:
    try:
        number = float(cell)
        return round(math.copysign(4 * math.log2(1 + abs(number)), number))
    except (ValueError, OverflowError):
        return zlib.crc32(cell.encode())


def _withholding(level: float, asset: Asset) -> Guarantee:
    sent, leaks = _PLAIN[asset]
    return Guarantee(shares=f"{sent} for {100 * (1 - level):.3g}% of the shared users", leaks=leaks)


def _randomized_response(level: float, asset: Asset) -> Guarantee:
    return Guarantee(
        epsilon=epsilon_of(level),
        unit="label",
        shares=f"gradients from labels with {100 * flip_rate(level):.2g}% flipped at random",
        leaks="which users are shared, its features, and what the partner can guess by itself",
    )


def _noisy_embeddings(encoder: str) -> Callable[[float, Asset], Guarantee]:
    return lambda level, _: Guarantee(
        epsilon=epsilon_of(level),
        delta=DELTA,
        unit="row",
        shares=f"one noisy embedding a user, from {encoder}",
        leaks="which users are shared, and how many columns it has",
    )


def _score_response(level: float, asset: Asset) -> Guarantee:
    shares = "one score a user, as one of a few values and now and then changed at random"
    return replace(_noisy_embeddings("")(level, asset), shares=shares)


WITHHOLDING = VerticalMechanism("withholding", None, (0.0, 0.3, 0.6), _withholding)
LABEL_RESPONSE = VerticalMechanism(
    "randomized-response", "labels", levels_at(3, 1), _randomized_response
)
FIXED_ENCODER = VerticalMechanism(
    "fixed-encoder", "features", levels_at(30, 10), _noisy_embeddings("a fixed random encoder")
)
PRIVATE_ENCODER = VerticalMechanism(
    "private-encoder",
    "features",
    levels_at(30, 10),
    _noisy_embeddings("an encoder trained by DP-SGD on labels that it is sent"),
    needs_labels=True,
)
SCORE_RESPONSE = VerticalMechanism(
    "score-response", "features", levels_at(5, 2), _score_response, needs_labels=True
)
VERTICAL_MECHANISMS = {
    one.name: one
    for one in (WITHHOLDING, LABEL_RESPONSE, FIXED_ENCODER, PRIVATE_ENCODER, SCORE_RESPONSE)
}


def _named(name: str) -> VerticalMechanism:
    return VERTICAL_MECHANISMS[name]


def side_by_side(own: Ladder, partner: Ladder) -> tuple[Ladder, Ladder]:
    """Both ladders, each with what its party sends because of the other's mechanism or task."""
    if partner.mechanism.needs_labels:
        predictions = _PREDICTIONS_TOO * (partner.mechanism is SCORE_RESPONSE)
        return replace(own, besides=_LABELS_TOO + predictions), partner
    if partner.asset == "labels":
        return replace(own, besides=_EMBEDDINGS_TOO), replace(partner, besides=_EMBEDDINGS_TOO)
    return own, partner
