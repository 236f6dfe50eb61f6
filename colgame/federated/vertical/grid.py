"""Curves of a vertical partnership: each task's error at every pair of privacy levels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.findings import Finding, stored_findings
from colgame.common.streams import stream
from colgame.common.version import VERSION
from colgame.curves.result import Curves
from colgame.curves.sampling import curves_scores
from colgame.evaluation.runner import Runner
from colgame.evaluation.user_groups import GROUPS
from colgame.federated.vertical.methods import METHODS
from colgame.federated.vertical.partnership import VerticalPartnership
from colgame.federated.vertical.protected import protected
from colgame.federated.vertical.results import Verdict, best_alone, overall_errors
from colgame.federated.vertical.runs import TrialStore, on_each_repeat, predictions, run_methods
from colgame.federated.vertical.trial import VerticalTrial, group_scores, table_trial
from colgame.privacy.mechanism import SIMULATED_NOISE
from colgame.privacy.vertical import PRIVATE_ENCODER, Ladder, MechanismAtLevel, blind_codes

_METHOD = Finding(
    "unconfirmed-terms",
    "The privacy levels and the terms are for zero-fill. Levels with an epsilon train it in two "
    "stages, which can beat level 0 by itself. The terms rest on the best of several noisy cells, "
    "and are not confirmed on new splits.",
)
_UNSUPPORTED: dict[Verdict, Finding] = {
    "no gain": Finding(
        "no-clear-gain",
        "no gain was shown clearly, so do not pay on the strength of these curves.",
        "warning",
    ),
    "not from the partner": Finding(
        "control-gains",
        "shuffling the partner's rows keeps the gain, so any price from these curves is not a "
        "price for its data.",
        "warning",
    ),
}
_LABELS_SENT = Finding(
    "labels-sent",
    "For private-encoder, the label holder sends the labels of the shared training users: flipped "
    "under randomized-response above level 0, and otherwise as they are.",
)


@dataclass(frozen=True, eq=False)
class TableTrials(TrialStore):
    """The trials of a partnership, in which the share ``labelled`` of the labels is kept."""

    partnership: VerticalPartnership
    labelled: float
    seed: int

    def build(self, party: int, repeat: int) -> VerticalTrial:
        return table_trial(self.partnership.views[party], self.labelled, self.seed, repeat)

    @cached_property
    def partner_codes(self) -> list[Ints]:
        partners = (view.partner for view in self.partnership.views)
        return [blind_codes(partner.table, partner.columns) for partner in partners]


def measure_curves(
    runner: Runner,
    trials: TableTrials,
    ladders: tuple[Ladder, Ladder],
    names: Sequence[str],
    findings: Sequence[Finding],
) -> Curves:
    """``runner`` works on ``trials``. The best model alone among ``names`` is the baseline."""
    partnership, (first, second) = trials.partnership, ladders
    models_alone = [name for name in names if METHODS[name].role == "alone"]
    alone = np.full((len(trials.repeats), 1 + GROUPS, 2), math.nan)
    together = np.full((*alone.shape, len(first.levels), len(second.levels)), math.nan)
    for party, view in enumerate(partnership.views):
        runs = run_methods(runner, party, trials.repeats, models_alone)
        alone[..., party] = overall_errors(runs[best_alone(runs)])
        cells = {
            str([(one.mechanism.name, one.level) for one in pair]): partial(_error, pair)
            for pair in product(first.rungs, second.rungs)
        }
        title = f"Measuring privacy levels for {view.own.name}"
        errors = on_each_repeat(runner, title, party, trials.repeats, cells).values()
        by_cell = np.moveaxis(np.array(list(errors), float), 0, -1)
        together[:, :, party] = by_cell.reshape(together[:, :, party].shape)
    settings = {"version": VERSION, "seed": trials.seed, "labelled": trials.labelled}
    return Curves(
        parties=(partnership.own.name, partnership.partner.name),
        mechanisms=(first.mechanism.name, second.mechanism.name),
        protocol="vertical",
        metric=" and ".join(dict.fromkeys(view.task.metric.name for view in partnership.views)),
        levels=(np.array(first.levels), np.array(second.levels)),
        **curves_scores(alone, together, folds=True),
        guarantees=(first.guarantees, second.guarantees),
        provenance=settings | stored_findings(findings),
    )


def grid_findings(ladders: tuple[Ladder, Ladder], verdict: Verdict) -> list[Finding]:
    mechanisms = [ladder.mechanism for ladder in ladders]
    return [
        *([_UNSUPPORTED[verdict]] if verdict in _UNSUPPORTED else []),
        _METHOD,
        *([_LABELS_SENT] if PRIVATE_ENCODER in mechanisms else []),
        *([SIMULATED_NOISE] if any(one.guards for one in mechanisms) else []),
    ]


def _error(
    pair: tuple[MechanismAtLevel, MechanismAtLevel], trials: TableTrials, party: int, repeat: int
) -> Floats:
    """The test error of ``party`` with its variants, where the parties protect as in ``pair``."""
    prepared, codes = trials.prepared(party, repeat), trials.partner_codes[party]
    trial = prepared.trial
    draws = _withholding_draws(trials.partnership, party, trial.seed)
    predict = protected(prepared.federation, pair[party], pair[1 - party], codes, draws)
    errors, _ = group_scores(trial, predictions(trial, predict, trial.test))
    return np.asarray(errors[0])


def _withholding_draws(partnership: VerticalPartnership, party: int, seed: int) -> Floats:
    """Indexed [``party`` or its partner, row of ``party``].

    A party draws once for each user, whichever task asks, so it withholds the same ones in both.
    """
    users = len(partnership.own.table)
    draws = np.array([stream(seed, "withholding", drawer).random(users) for drawer in (0, 1)])
    return draws[::-1, partnership.views[1].matches] if party else draws
