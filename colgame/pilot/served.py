"""An exported model: its files, and lists for any basket. It needs no site, and no Numba.

``docs/reference/pilot.md`` gives the formula, which stays as it is for files of this format.
"""

import io
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import polars as pl
from scipy import sparse

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, read_small_file
from colgame.common.flags import flag
from colgame.common.folders import current_file
from colgame.common.options import whole_number
from colgame.common.schema import Damage, Finite
from colgame.common.stored import StoredFile, opened
from colgame.pilot.packing import Digest, digest_of

MODEL, ITEMS, NEIGHBOURS = "model.json", "items.parquet", "neighbours.parquet"
_FAINTEST = 1e-3
_LARGEST_TABLE = 2**30


@dataclass(frozen=True)
class Scorer:
    weight: Finite = 1.0
    fading: Finite = 1.0


@dataclass(frozen=True, kw_only=True)
class ModelFile(StoredFile):
    """What goes with the two tables.

    Attributes:
        latest: How many of a customer's items count, in a blend.
        partners: Those whose releases are in it.
        hashes: The SHA-256 of each table.
    """

    kind: ClassVar[str] = "pilot-model"
    newest_format: ClassVar[int] = 1
    remedy: ClassVar[str] = "Copy the whole folder again, or repeat colgame pilot export."

    learner: Literal["blend", "ease"]
    scorers: list[Scorer]
    sharpness: Finite
    latest: int
    partners: list[str]
    hashes: dict[str, Digest] = field(repr=False)


class ServedModel:
    """Lists for any basket. Threads can share one."""

    def __init__(self, about: ModelFile, items: pl.DataFrame, neighbours: pl.DataFrame) -> None:
        self.about, self.items = about, items["item"].to_list()
        self._numbers = {one: number for number, one in enumerate(self.items)}
        self._base, self._pulls, self._bestsellers = (
            items[name].to_numpy() for name in ("base", "pull", "bestseller")
        )
        self._withdrawn, size = np.flatnonzero(~items["offered"].to_numpy()), len(self.items)
        scorers, rows, columns, values = (one.to_numpy() for one in neighbours)
        places, shape = (scorers * size + rows, columns), (len(about.scorers) * size, size)
        self._neighbours = sparse.csr_array((values, places), shape)

    def recommend_for(self, items: Iterable[Any], top: int = 10) -> list[str]:
        """The best items for somebody who has ``items``; the bestsellers if it knows none of them.

        Args:
            items: IDs, the oldest first. Those of one order go in a list of their own, or in a
                dict from ID to the weight of its event. A set is one order.
        """
        top, (own, weights, later) = whole_number(flag("top"), top), self._history(items)
        scores = self._scores(own, weights, later) if len(own) else self._bestsellers
        scores = scores.astype(np.float32)
        scores[own] = scores[self._withdrawn] = -np.inf
        last = max(0, len(scores) - top)
        best = np.flatnonzero((scores >= np.partition(scores, last)[last]) & (scores > -np.inf))
        return [self.items[one] for one in best[np.argsort(-scores[best], kind="stable")[:top]]]

    def _history(self, items: Iterable[Any]) -> tuple[Ints, Floats, Ints]:
        """Each known item once, with its weight and the number of those that came later."""
        weights, ends = dict[int, float](), list[int]()
        for order in [items] if isinstance(items, Set | Mapping) else _listed(items):
            order = order if isinstance(order, Mapping) else dict.fromkeys(_listed(order), 1)
            known = {self._numbers.get(str(one), -1): weight for one, weight in order.items()}
            weights |= {one: known[one] for one in sorted(known) if one >= 0 and one not in weights}
            ends += [len(weights)] * (len(weights) - len(ends))
        later = len(ends) - np.array(ends, int)
        return np.array([*weights], int), np.array([*weights.values()], float), later

    def _scores(self, own: Ints, weights: Floats, later: Ints) -> Floats:
        about, size = self.about, len(self.items)
        if about.learner == "ease":
            return self._pulls[own].sum() * self._base + self._sums(own, np.ones(len(own)))[1]
        latest = slice(-about.latest, None)
        own, weights, later = own[latest], weights[latest], later[latest]
        scores = self._base.astype(float)
        for number, scorer in enumerate(about.scorers):
            faded = scorer.fading**later
            profile = weights * faded * (faded > _FAINTEST)
            reached, sums = self._sums(number * size + own, profile / profile.sum())
            scores[reached] += scorer.weight * np.log1p(about.sharpness * sums[reached])
        return scores

    def _sums(self, rows: Ints, weights: Floats) -> tuple[Ints, Floats]:
        """The items that these rows reach, and their weighted sum. SciPy's slicing is slower."""
        matrix = self._neighbours
        starts, sizes = matrix.indptr[rows], matrix.indptr[rows + 1] - matrix.indptr[rows]
        places = np.arange(sizes.sum()) + np.repeat(starts + sizes - np.cumsum(sizes), sizes)
        reached, values = matrix.indices[places], matrix.data[places] * np.repeat(weights, sizes)
        return reached, np.bincount(reached, values, len(self.items)).astype(float, copy=False)


def _listed(items: Any) -> Iterable[Any]:
    return items if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def read_model(folder: PathLike) -> ServedModel:
    with opened(current_file(folder, MODEL), ModelFile) as about:
        tables = []
        for name in (ITEMS, NEIGHBOURS):
            content = read_small_file(current_file(folder, name), limit=_LARGEST_TABLE)
            if digest_of(content) != about.hashes.get(name):
                raise ColgameError(
                    f"{Path(folder, name)}: damaged, or of another export. {about.remedy}"
                )
            tables.append(pl.read_parquet(io.BytesIO(content)))
        if not (tables[1]["scorer"] < len(about.scorers)).all():
            raise Damage('"scorers"', len(about.scorers), f"one for each scorer in {NEIGHBOURS}")
    return ServedModel(about, *tables)
