"""How good a model is: a score for each held-out row or user, and a direction."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from colgame.common.arrays import Floats, Ints, ItemLists
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.flags import flag
from colgame.curves.gain import Better
from colgame.data.trial import HeldOut
from colgame.evaluation.ranking import TopItems, examination

LONGEST_LIST = 1000
_SMALLEST_PROBABILITY = 1e-7


@dataclass(frozen=True, eq=False)
class Scores:
    """One score for each row or user, and the user whom it belongs to."""

    values: Floats
    users: Ints


@dataclass(frozen=True)
class Metric(ABC):
    """``name`` is what flags and files call it, and ``label`` what people read."""

    better: ClassVar[Better]
    feedback: ClassVar[str] = "ratings"

    name: str
    label: str

    @abstractmethod
    def scores(self, model: Any, held_out: HeldOut) -> Scores | None:
        """The model's scores on the held-out rows, or None if it has diverged."""

    def summary(self, scores: Floats) -> float:
        """The figure that is reported for these scores."""
        return float(np.mean(scores))


@dataclass(frozen=True)
class RowMetric(Metric):
    """``finish`` of the mean of a ``loss`` on each row. Call it on labels and predictions.

    >>> RMSE(np.array([1.0, 5.0]), np.array([2.0, 4.0]))
    1.0
    """

    better: ClassVar[Better] = "lower"

    loss: Callable[[Floats, Floats], Floats]
    finish: Callable[[float], float] = float

    def __call__(self, labels: Floats, predictions: Floats) -> float:
        return self.summary(self.loss(labels, predictions))

    def scores(self, model: Any, held_out: HeldOut) -> Scores | None:
        rows, predictions = held_out.rows, predicted(model, held_out)
        if predictions is None:
            return None
        return Scores(self.loss(rows.values, predictions), rows.users)

    def summary(self, scores: Floats) -> float:
        return self.finish(float(np.mean(scores)))


@dataclass(frozen=True)
class RankingMetric(Metric):
    """How many held-out items come first when a ``Ranker`` ranks the party's whole catalogue.

    A user's score is the sum of ``worth(rank)`` over the hits among the first ``count``, divided
    by the most that this user could get.
    """

    better: ClassVar[Better] = "higher"
    feedback: ClassVar[str] = "events"

    worth: Callable[[Floats], Floats]
    count: int = 10

    def at(self, count: int) -> "RankingMetric":
        name, label = (f"{one.partition('@')[0]}@{count}" for one in (self.name, self.label))
        return replace(self, name=name, label=label, count=count)

    def scores(self, model: Any, held_out: HeldOut) -> Scores | None:
        query, wanted = examination(held_out)
        top = self.top_items(model, held_out)
        if top is None:
            return None
        return Scores(self.judge(top, wanted, query.item_count), query.users)

    def top_items(self, model: Any, held_out: HeldOut) -> TopItems | None:
        """The lists that are judged; None for a model that has diverged."""
        query, _ = examination(held_out)
        if not len(query.users):
            raise ColgameError(
                "Too little data: at one party no user has both a training item and a held-out "
                f"one, so there is no {self.label}. Use a log in which more users have several "
                f"items, or a more even {flag('split')}."
            )
        top: TopItems = model.top(query, self.count)
        return None if top.diverged else top

    def judge(self, top: TopItems, wanted: ItemLists, item_count: int) -> Floats:
        """Each user's score, and NaN for one who wants nothing."""
        from colgame.evaluation.ranking_kernel import hits

        worth = self.worth(np.arange(1.0, self.count + 1))
        most = np.append(np.nan, np.cumsum(worth))[np.diff(wanted.starts).clip(max=self.count)]
        return hits(top.items, wanted, item_count) @ worth / most


def predicted(model: Any, held_out: HeldOut) -> Floats | None:
    """The model's predictions, clipped to the scale; None if it has diverged."""
    rows, scale = held_out.rows, held_out.catalogue.scale
    predictions = np.asarray(model.predict(rows.users, rows.items))
    if predictions.shape != rows.values.shape:
        raise ColgameError(
            f"learner: predict returned shape {predictions.shape} for {len(rows):,} pairs. "
            "Return one number for each."
        )
    return predictions.clip(scale.low, scale.high) if np.isfinite(predictions).all() else None


def _squared(labels: Floats, predictions: Floats) -> Floats:
    return np.square(labels - predictions, dtype=float)


def _absolute(labels: Floats, predictions: Floats) -> Floats:
    return np.abs(labels - predictions, dtype=float)


def _surprisal(labels: Floats, probabilities: Floats) -> Floats:
    """-y ln p - (1 - y) ln(1 - p), with p kept 1e-7 away from 0 and 1."""
    kept = np.clip(probabilities.astype(float), _SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY)
    return -(labels * np.log(kept) + (1 - labels) * np.log1p(-kept))


def _discount(ranks: Floats) -> Floats:
    return 1 / np.log2(ranks + 1)


RMSE = RowMetric("rmse", "RMSE", _squared, math.sqrt)
MAE = RowMetric("mae", "MAE", _absolute)
LOG_LOSS = RowMetric("log loss", "log loss", _surprisal)
BRIER = RowMetric("brier", "Brier score", _squared)
NDCG = RankingMetric("ndcg@10", "NDCG@10", _discount)
RECALL = RankingMetric("recall@10", "Recall@10", np.ones_like)

# What ``--metric`` offers, and what only tables with two classes are scored by.
METRICS: dict[str, Metric] = {one.name: one for one in (RMSE, MAE, NDCG, RECALL)}
_CLASS_METRICS = {one.name: one for one in (LOG_LOSS, BRIER)}


def choose_metric(name: str) -> Metric:
    """One of ``METRICS``. A ranking metric takes any length of list after its @."""
    metric = _named(name.lower()) if isinstance(name, str) else None
    if metric is None:
        refusal = unknown_choice(flag("metric"), name, METRICS)
        raise ColgameError(f"{refusal} After @ goes any length from 1 to {LONGEST_LIST}.")
    return metric


def metric_label(name: str) -> str:
    """What people read for the metric that a result names, which may come from elsewhere."""
    known = _named(name) or _CLASS_METRICS.get(name)
    return known.label if known else name


def _named(name: str) -> Metric | None:
    parts = re.fullmatch(r"(\w+)@([0-9]{1,4})", name)
    family = parts and METRICS.get(f"{parts[1]}@{RankingMetric.count}")
    if parts and isinstance(family, RankingMetric) and 1 <= int(parts[2]) <= LONGEST_LIST:
        return family.at(int(parts[2]))
    return METRICS.get(name)


def auc(labels: Floats, scores: Floats) -> float:
    """The chance that a row labelled 1 outscores one labelled 0, a tie counting half.

    NaN where either class is absent.
    """
    positive, negative = scores[labels == 1], np.sort(scores[labels == 0])
    if not len(positive) or not len(negative):
        return math.nan
    below = np.searchsorted(negative, positive, "left")
    not_above = np.searchsorted(negative, positive, "right")
    return float((below + not_above).mean() / (2 * len(negative)))
