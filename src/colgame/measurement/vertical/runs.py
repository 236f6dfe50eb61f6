"""Training the methods on trials, and scoring them. Importing this loads torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from colgame.common.arrays import Floats, Ints
from colgame.common.progress import stage
from colgame.common.streams import stream
from colgame.federated.one_thread import one_thread
from colgame.federated.vertical.bench import Bench
from colgame.federated.vertical.local import local
from colgame.federated.vertical.loop import warm_up
from colgame.federated.vertical.methods import METHODS
from colgame.federated.vertical.model import Predictor
from colgame.federated.vertical.problem import with_shuffled_partner
from colgame.measurement.vertical.standings import Run, best_on_validation, control_name
from colgame.measurement.vertical.trial import Trial, error_on, group_scores


@dataclass(frozen=True)
class Repeat:
    """A trial, and the bench that keeps what has been trained on it."""

    trial: Trial
    bench: Bench


def prepare(trial: Trial) -> Repeat:
    return Repeat(trial, Bench(trial.problem, trial.seed))


def run_methods(repeats: Sequence[Repeat], names: Sequence[str]) -> dict[str, list[Run]]:
    """Every method on every repeat, then the best one again with the partner's rows shuffled."""
    runs: dict[str, list[Run]] = {name: [] for name in names}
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
            trial = repeat.trial
            shuffled = with_shuffled_partner(trial.problem, stream(trial.seed, "shuffle"))
            run = run_method(Repeat(trial, repeat.bench.varied(shuffled, keeping=local)), best)
            control.append(replace(run, role="control"))
            advance(1)
    return runs


def run_method(repeat: Repeat, name: str) -> Run:
    trial, bench, method = repeat.trial, repeat.bench, METHODS[name]
    predict = bench.once(method.load())
    validation = trial.problem.validation
    validation_error = error_on(trial, validation, predictions(trial, predict, validation))
    sent_before = bench.channel.bytes_sent
    errors, aucs = group_scores(trial, predictions(trial, predict, trial.test))
    # The ceiling asks for nothing while it scores only because it holds the partner's rows.
    online = bench.channel.bytes_sent > sent_before or method.role == "ceiling"
    return Run(method.role, validation_error, errors, aucs, *bench.cost(method.load()), online)


def predictions(trial: Trial, predict: Predictor, rows: Ints) -> Floats:
    low, high = trial.scale
    return low + (high - low) * predict(torch.as_tensor(rows)).double().sigmoid().numpy()
