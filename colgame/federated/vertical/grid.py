"""Curves of a vertical partnership: each task's error at every pair of privacy levels."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.progress import stage
from colgame.common.streams import stream
from colgame.curves.result import Curves
from colgame.evaluation.fingerprint import fingerprint
from colgame.federated.one_thread import one_thread
from colgame.federated.vertical.levels import Ladder
from colgame.federated.vertical.methods import METHODS
from colgame.federated.vertical.partnership import Partnership
from colgame.federated.vertical.protected import Choice, protected
from colgame.federated.vertical.protection import PRIVATE_ENCODER, blind_codes
from colgame.federated.vertical.runs import Repeat, predictions, run_method
from colgame.federated.vertical.standings import Verdict, best_alone, overall_errors
from colgame.federated.vertical.trial import error_on
from colgame.privacy.mechanism import SIMULATED_NOISE

_METHOD = (
    "The privacy levels and the terms are for zero-fill. Levels with an epsilon train it in two "
    "stages, which can beat level 0 by itself. The terms rest on the best of several noisy cells, "
    "and are not confirmed on fresh repeats."
)
_UNSUPPORTED: dict[Verdict, str] = {
    "no gain": "Warning: no gain was shown clearly, so do not pay on the strength of these curves.",
    "not from the partner": (
        "Warning: shuffling the partner's rows keeps the gain, so any price from these curves is "
        "not a price for its data."
    ),
}
_LABELS_SENT = (
    "For private-encoder, the label holder sends the labels of the shared training users: flipped "
    "under randomized-response above level 0, and otherwise as they are."
)


def measure_curves(
    partnership: Partnership,
    tasks: Sequence[Sequence[Repeat]],
    ladders: tuple[Ladder, Ladder],
    names: Sequence[str],
    provenance: Mapping[str, Any],
) -> Curves:
    """``tasks`` holds the repeats of each of ``partnership.views``; ``names`` the methods run."""
    first, second = ladders
    alone = np.full((len(tasks[0]), 2), math.nan)
    together = np.full((*alone.shape, len(first.levels), len(second.levels)), math.nan)
    with one_thread():
        for party, repeats in enumerate(tasks):
            alone[:, party] = _errors_alone(repeats, names)
            errors = _errors_together(partnership, party, repeats, ladders)
            together[:, party] = errors.swapaxes(1, 2) if party else errors
    return Curves(
        parties=(partnership.own.name, partnership.partner.name),
        mechanisms=(first.protection.name, second.protection.name),
        protocol="vertical",
        metric=" and ".join(dict.fromkeys(view.task.metric for view in partnership.views)),
        levels=(np.array(first.levels), np.array(second.levels)),
        alone=alone,
        together=together,
        guarantees=(first.guarantees, second.guarantees),
        provenance=provenance,
    )


def grid_notes(ladders: tuple[Ladder, Ladder], verdict: Verdict) -> list[str]:
    protections = [ladder.protection for ladder in ladders]
    return [
        *([_UNSUPPORTED[verdict]] if verdict in _UNSUPPORTED else []),
        _METHOD,
        *([_LABELS_SENT] if PRIVATE_ENCODER in protections else []),
        *([str(SIMULATED_NOISE)] if any(one.guards for one in protections) else []),
    ]


def _errors_alone(repeats: Sequence[Repeat], names: Sequence[str]) -> Floats:
    models = [name for name in names if METHODS[name].role == "alone"]
    runs = {name: [run_method(repeat, name) for repeat in repeats] for name in models}
    return overall_errors(runs[best_alone(runs)])


def _errors_together(
    partnership: Partnership, party: int, repeats: Sequence[Repeat], ladders: tuple[Ladder, Ladder]
) -> Floats:
    """For the task of ``party``; indexed [repeat, its level, its partner's level]."""
    view, own, partner = partnership.views[party], ladders[party], ladders[1 - party]
    codes = blind_codes(view.partner.table, view.partner.columns)
    cells, errors = list(product(repeats, own.levels, partner.levels)), []
    with stage(f"Measuring privacy levels for {view.own.name}", len(cells)) as advance:
        for repeat, first, second in cells:
            choices = Choice(own.protection, first), Choice(partner.protection, second)
            draws = _withholding_draws(partnership, party, repeat.trial.seed)
            key = fingerprint([(one.protection.name, one.level) for one in choices], codes, draws)
            errors.append(repeat.done.once(key, _error, repeat, *choices, codes, draws))
            advance(1)
    return np.array(errors, float).reshape(len(repeats), len(own.levels), len(partner.levels))


def _error(repeat: Repeat, own: Choice, partner: Choice, codes: Ints, draws: Floats) -> float:
    trial, predict = repeat.trial, protected(repeat.bench, own, partner, codes, draws)
    return error_on(trial, trial.test, predictions(trial, predict, trial.test))


def _withholding_draws(partnership: Partnership, party: int, seed: int) -> Floats:
    """Indexed [``party`` or its partner, row of ``party``].

    A party draws once for each user, whichever task asks, so it withholds the same ones in both.
    """
    users = len(partnership.own.table)
    draws = np.array([stream(seed, "withholding", drawer).random(users) for drawer in (0, 1)])
    return draws[::-1, partnership.views[1].matches] if party else draws
