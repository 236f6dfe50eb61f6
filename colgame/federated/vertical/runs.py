"""Training the methods on trials, and scoring them. Importing this loads torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch

from colgame.common.arrays import Floats, Ints
from colgame.common.progress import stage
from colgame.common.streams import stream
from colgame.evaluation.checkpoints import Checkpoints, checkpoints_for
from colgame.federated.one_thread import one_thread
from colgame.federated.vertical.bench import Bench
from colgame.federated.vertical.local import local
from colgame.federated.vertical.loop import warm_up
from colgame.federated.vertical.methods import METHODS
from colgame.federated.vertical.model import Predictor
from colgame.federated.vertical.problem import with_shuffled_partner
from colgame.federated.vertical.standings import best_on_validation, control_name
from colgame.federated.vertical.trial import MethodRun, VerticalTrial, error_on, group_scores


@dataclass(frozen=True)
class Repeat:
    """A trial, the bench that keeps what has been trained on it, and the scores found so far."""

    trial: VerticalTrial
    bench: Bench
    done: Checkpoints = field(default_factory=lambda: Checkpoints(None))


def prepare(trial: VerticalTrial, *, cache: bool = False) -> Repeat:
    done = checkpoints_for(trial, cache=cache, neural=True)
    return Repeat(trial, Bench(trial.problem, trial.seed), done)


def run_methods(repeats: Sequence[Repeat], names: Sequence[str]) -> dict[str, list[MethodRun]]:
    """Every method on every repeat, then the best one again with the partner's rows shuffled."""
    runs: dict[str, list[MethodRun]] = {name: [] for name in names}
    steps = len(repeats) * (len(names) + 1)
    warm_up()
    with one_thread(), stage("Training vertical methods", steps) as advance:
        for repeat in repeats:
            for name in names:
                runs[name].append(run_method(repeat, name))
                advance(1)
        best = best_on_validation(runs, "federated")
        control = runs[control_name(best)] = []
        for repeat in repeats:
            control.append(_restored(repeat.done.once(control_name(best), _control, repeat, best)))
            advance(1)
    return runs


def run_method(repeat: Repeat, name: str) -> MethodRun:
    return _restored(repeat.done.once(name, _train_and_score, repeat.trial, repeat.bench, name))


def _control(repeat: Repeat, name: str) -> MethodRun:
    trial = repeat.trial
    shuffled = with_shuffled_partner(trial.problem, stream(trial.seed, "shuffle"))
    bench = repeat.bench.varied(shuffled, keeping=local)
    return replace(_train_and_score(trial, bench, name), role="control")


def _restored(stored: dict[str, Any]) -> MethodRun:
    """JSON has null where a score was NaN."""
    scores: dict[str, Any] = {name: np.array(stored[name], float) for name in ("errors", "aucs")}
    scores["validation_error"] = float(np.array(stored["validation_error"], float))
    return MethodRun(**stored | scores)


def _train_and_score(trial: VerticalTrial, bench: Bench, name: str) -> MethodRun:
    method = METHODS[name]
    predict = bench.once(method.load())
    validation = trial.problem.validation
    validation_error = error_on(trial, validation, predictions(trial, predict, validation))
    sent_before = bench.channel.bytes_sent
    errors, aucs = group_scores(trial, predictions(trial, predict, trial.test))
    # The ceiling asks for nothing while it scores only because it holds the partner's rows.
    online = bench.channel.bytes_sent > sent_before or method.role == "ceiling"
    return MethodRun(
        method.role, validation_error, errors, aucs, *bench.cost(method.load()), online
    )


def predictions(trial: VerticalTrial, predict: Predictor, rows: Ints) -> Floats:
    low, high = trial.scale
    return low + (high - low) * predict(torch.as_tensor(rows)).double().sigmoid().numpy()
