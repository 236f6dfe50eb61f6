"""Training the methods on trials, and scoring them. Importing this loads torch."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from colgame.common.arrays import Floats, Ints
from colgame.common.streams import stream
from colgame.curves.gain import gain
from colgame.evaluation.checkpoints import identity_of
from colgame.evaluation.executors import Task
from colgame.evaluation.runner import Runner, Workers
from colgame.federated.one_thread import one_thread
from colgame.federated.vertical.alone import best_alone
from colgame.federated.vertical.fallback import Guarded, served
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import Predictor
from colgame.federated.vertical.loop import warm_up
from colgame.federated.vertical.methods import METHODS
from colgame.federated.vertical.problem import with_shuffled_partner
from colgame.federated.vertical.results import Runs, best_on_validation, control_name
from colgame.federated.vertical.trial import MethodRun, VerticalTrial, error_on, group_scores

Work = Callable[[Any, int, int], Any]  # of the store, a party and a repeat


@dataclass(frozen=True)
class FederatedTrial:
    """A trial, and the federation that keeps what has been trained on it."""

    trial: VerticalTrial
    federation: Federation


def prepare(trial: VerticalTrial) -> FederatedTrial:
    return FederatedTrial(trial, Federation(trial.problem, trial.seed))


@dataclass(frozen=True, eq=False)
class TrialStore(ABC):
    """What the tasks share. Each process prepares the trials that it is asked about, once."""

    repeats: range
    _prepared: dict[tuple[int, int], FederatedTrial] = field(default_factory=dict, init=False)

    @abstractmethod
    def build(self, party: int, repeat: int) -> VerticalTrial:
        """The trial for the labels of ``party``."""

    def prepared(self, party: int, repeat: int) -> FederatedTrial:
        if (party, repeat) not in self._prepared:
            self._prepared[party, repeat] = prepare(self.build(party, repeat))
        return self._prepared[party, repeat]


def network_runner(store: TrialStore, workers: Workers, *inputs: Any) -> Runner:
    """A runner with checkpoints keyed by ``inputs``, and at most one process for each repeat.

    A further process would train the stages that a repeat's methods share once more.
    """
    identity, fitting = identity_of(*inputs, neural=True), partial(min, len(store.repeats))
    return Runner(store, workers, identity=identity, exclusive=True, fitting=fitting)


def on_each_repeat(
    runner: Runner, title: str, party: int, repeats: range, works: Mapping[str, Work]
) -> dict[str, list[Any]]:
    """What each of ``works`` gives in each repeat."""
    tasks = {
        (name, repeat): Task(
            (f"{party} {repeat} {name}",),
            partial(_perform, work, party, repeat),
            affinity=(party, repeat),
        )
        for repeat in repeats
        for name, work in works.items()
    }
    runner.run(title, tasks.values())
    return {name: [runner[tasks[name, repeat].keys[0]] for repeat in repeats] for name in works}


def run_methods(runner: Runner, party: int, repeats: range, names: Sequence[str]) -> Runs:
    works = {name: partial(_method, name) for name in names}
    found = on_each_repeat(runner, "Training vertical methods", party, repeats, works)
    return {name: list(map(restored_run, stored)) for name, stored in found.items()}


def run_with_control(runner: Runner, repeats: range, names: Sequence[str]) -> Runs:
    """The first party's methods, then the best one again with the partner's rows shuffled."""
    runs = run_methods(runner, 0, repeats, names)
    best = best_on_validation(runs, "federated")
    name, work = control_name(best), partial(_control, best)
    found = on_each_repeat(runner, "Training the shuffled control", 0, repeats, {name: work})
    return {**runs, name: list(map(restored_run, found[name]))}


def restored_run(stored: dict[str, Any]) -> MethodRun:
    """From JSON, which has null where a number was NaN."""
    arrays = [name for name in stored if name.endswith("_variants") and stored[name] is not None]
    numbers: dict[str, Any] = {name: np.array(stored[name], float) for name in arrays}
    numbers |= {
        name: math.nan for name in ("validation_error", "bytes_sent") if stored[name] is None
    }
    return MethodRun(**stored | numbers)


def _perform(work: Work, party: int, repeat: int, store: TrialStore) -> list[Any]:
    store.prepared(party, repeat)  # before torch changes how subnormal numbers are treated
    warm_up()
    with one_thread():
        return [work(store, party, repeat)]


def _method(name: str, store: TrialStore, party: int, repeat: int) -> MethodRun:
    return run_method(store.prepared(party, repeat), name)


def _control(name: str, store: TrialStore, party: int, repeat: int) -> MethodRun:
    prepared = store.prepared(party, repeat)
    trial = prepared.trial
    shuffled = with_shuffled_partner(trial.problem, stream(trial.seed, "shuffle"))
    federation = prepared.federation.varied(shuffled, keeping=best_alone)
    return replace(run_method(FederatedTrial(trial, federation), name), role="control")


def run_method(repeat: FederatedTrial, name: str) -> MethodRun:
    trial, federation, method = repeat.trial, repeat.federation, METHODS[name]
    predict = federation.once(served(name))
    validation = trial.problem.validation
    validation_error = error_on(trial, validation, predictions(trial, predict, validation))
    sent_before = federation.channel.bytes_sent
    errors, aucs = group_scores(trial, predictions(trial, predict, trial.test))
    # The ceiling asks for nothing while it scores only because it holds the partner's rows.
    online = federation.channel.bytes_sent > sent_before or method.role == "ceiling"
    cost = federation.cost(served(name))
    run = MethodRun(method.role, validation_error, errors, aucs, *cost, online)
    if method.fallback is None:
        return run
    assert isinstance(predict, Guarded)
    without, with_it = (
        errors_when_tested(trial, federation.once(METHODS[one].load()))
        for one in (method.fallback, name)
    )
    return replace(run, fell_back=predict.fell_back, key_part_variants=gain(without, with_it))


def errors_when_tested(trial: VerticalTrial, predict: Predictor) -> Floats:
    """On all users, with the variants."""
    return np.asarray(group_scores(trial, predictions(trial, predict, trial.test))[0][0])


def predictions(trial: VerticalTrial, predict: Predictor, rows: Ints) -> Floats:
    low, high = trial.scale
    return low + (high - low) * predict(torch.as_tensor(rows)).double().sigmoid().numpy()
