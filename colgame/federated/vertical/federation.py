"""Both parties in one repeat. Its methods share stages, and each is charged for them in full."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch

from colgame.common.arrays import Floats
from colgame.federated.vertical.networks import DENSE, FACTORS
from colgame.federated.vertical.parties import Active, Channel, Passive
from colgame.federated.vertical.problem import VerticalProblem

Product = TypeVar("Product")
Stage = Callable[["Federation"], Any]


@dataclass(frozen=True)
class _Finished:
    product: Any
    own_cost: Floats  # seconds and bytes, without those of the stages that it used
    stages: frozenset[Stage]  # itself, and all that it used


class Federation:
    """The two parties, their channel, and the stages finished so far.

    Methods use ``active`` and ``passive``. ``problem`` shows both sides, so it is only for what
    pools them on purpose.
    """

    def __init__(self, problem: VerticalProblem, seed: int, channel: Channel | None = None) -> None:
        self.problem = problem
        self.seed = seed
        self.channel = channel or Channel()
        self.active = Active(problem)
        self.passive = Passive(problem, self.channel)
        self.architecture = FACTORS if problem.tastes else DENSE
        self._finished: dict[Stage, _Finished] = {}
        self._running: list[set[Stage]] = []

    def once(self, stage: Callable[["Federation"], Product]) -> Product:
        """``stage(self)``, computed the first time that it is asked for."""
        if stage not in self._finished:
            self._running.append({stage})
            before = self._uncharged()
            product = self.seeded(stage, self)
            cost = self._uncharged() - before
            self._finished[stage] = _Finished(product, cost, frozenset(self._running.pop()))
        if self._running:
            self._running[-1] |= self._finished[stage].stages
        return self._finished[stage].product

    def cost(self, stage: Stage) -> tuple[float, float]:
        """CPU seconds and bytes of a finished stage, as if nothing had been shared."""
        used = self._finished[stage].stages
        seconds, sent = np.sum([self._finished[part].own_cost for part in used], axis=0)
        return float(seconds), float(sent)

    def seeded(self, function: Callable[..., Product], *arguments: Any) -> Product:
        """Call ``function`` with torch reseeded, so that earlier training changes nothing."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            return function(*arguments)

    def varied(
        self, problem: VerticalProblem, *, keeping: Stage, channel: Channel | None = None
    ) -> "Federation":
        """A federation for a changed problem. It reuses the stage ``keeping``, which must not
        depend on the change.
        """
        self.once(keeping)
        federation = Federation(problem, self.seed, channel)
        federation._finished = {
            part: self._finished[part] for part in self._finished[keeping].stages
        }
        return federation

    def _uncharged(self) -> Floats:
        spent = np.array([time.thread_time(), self.channel.bytes_sent])
        return spent - sum(finished.own_cost for finished in self._finished.values())
