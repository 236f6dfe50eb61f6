"""Curves of a vertical partnership: each task's error at every pair of privacy levels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.findings import Finding, stored_findings
from colgame.common.intervals import Estimate, clustered_interval
from colgame.common.streams import stream
from colgame.common.version import VERSION
from colgame.curves.gain import capped_gain, gain
from colgame.curves.result import Curves
from colgame.curves.sampling import curves_scores
from colgame.evaluation.runner import Runner
from colgame.evaluation.user_groups import GROUPS
from colgame.federated.vertical.methods import METHODS
from colgame.federated.vertical.partnership import VerticalPartnership
from colgame.federated.vertical.protected import protected
from colgame.federated.vertical.results import Verdict, best_alone, overall_errors
from colgame.federated.vertical.runs import (
    TrialStore,
    errors_when_tested,
    on_each_repeat,
    run_methods,
)
from colgame.federated.vertical.trial import TEST_FOLDS, VerticalTrial, table_trial
from colgame.privacy.mechanism import SIMULATED_NOISE
from colgame.privacy.vertical import Ladder, MechanismAtLevel, blind_codes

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
_OTHER_USERS = Finding(
    "other-users-sent",
    "Where nobody protects, the partner also sends embeddings of users who are not shared, and "
    "their labels if it has any.",
)
_LABELS_SENT = Finding(
    "labels-sent",
    "To teach the partner's encoder, the label holder sends labels of shared training users: "
    "flipped under randomized-response above level 0, and otherwise as they are.",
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


@dataclass(frozen=True, eq=False)
class LevelStudy:
    """``runner`` works on ``trials``. The best model alone among ``names`` is the baseline."""

    runner: Runner
    trials: TableTrials
    names: Sequence[str]
    method: str

    def errors(self, ladders: tuple[Ladder, Ladder], repeats: range) -> tuple[Floats, Floats]:
        """Alone as [repeat, variant, party], and together with the two levels after that."""
        first, second = ladders
        models_alone = [name for name in self.names if METHODS[name].role == "alone"]
        alone = np.full((len(repeats), 1 + GROUPS, 2), math.nan)
        together = np.full((*alone.shape, len(first.levels), len(second.levels)), math.nan)
        cells = {
            str([self.method, *((one.mechanism.name, one.level) for one in pair)]): partial(
                _error, self.method, pair
            )
            for pair in product(first.rungs, second.rungs)
        }
        for party, view in enumerate(self.trials.partnership.views):
            runs = run_methods(self.runner, party, repeats, models_alone)
            alone[..., party] = overall_errors(runs[best_alone(runs)])
            title = f"Measuring privacy levels for {view.own.name}"
            errors = on_each_repeat(self.runner, title, party, repeats, cells).values()
            by_cell = np.moveaxis(np.array(list(errors), float), 0, -1)
            together[:, :, party] = by_cell.reshape(together[:, :, party].shape)
        return alone, together


def fresh_gains(
    study: LevelStudy, ladders: tuple[Ladder, Ladder], levels: tuple[float, float]
) -> tuple[Estimate, Estimate]:
    """Each party's gain at one pair of levels, on as many repeats again, with newly drawn folds."""
    count = len(study.trials.repeats)
    unused = TEST_FOLDS * math.ceil(count / TEST_FOLDS)
    first, second = (replace(ladders[n], levels=(levels[n],)) for n in (0, 1))
    alone, together = study.errors((first, second), range(unused, unused + count))
    gains = np.nan_to_num(gain(alone, together[..., 0, 0]))  # a party without a task gains nothing
    own, partners = (capped_gain(clustered_interval(gains[..., n], folds=True)) for n in (0, 1))
    return own, partners


def measure_curves(
    study: LevelStudy, ladders: tuple[Ladder, Ladder], findings: Sequence[Finding]
) -> Curves:
    trials, partnership, (first, second) = study.trials, study.trials.partnership, ladders
    alone, together = study.errors(ladders, trials.repeats)
    settings = {"version": VERSION, "seed": trials.seed, "labelled": trials.labelled}
    settings["method"] = study.method
    return Curves(
        parties=(partnership.own.name, partnership.partner.name),
        mechanisms=(first.mechanism.name, second.mechanism.name),
        protocol="vertical",
        metric=" and ".join(dict.fromkeys(view.metric.name for view in partnership.views)),
        levels=(np.array(first.levels), np.array(second.levels)),
        **curves_scores(alone, together, folds=True),
        guarantees=(first.guarantees, second.guarantees),
        provenance=settings | stored_findings(findings),
    )


def grid_findings(ladders: tuple[Ladder, Ladder], method: str, verdict: Verdict) -> list[Finding]:
    mechanisms = [ladder.mechanism for ladder in ladders]
    played = Finding(
        "method-played",
        f"The privacy levels and the terms are for {method}. Levels with an epsilon train it in "
        "two stages, which can beat level 0 by itself.",
    )
    return [
        *([_UNSUPPORTED[verdict]] if verdict in _UNSUPPORTED else []),
        played,
        *([_OTHER_USERS] if METHODS[method].uses_other_users else []),
        *([_LABELS_SENT] if any(one.needs_labels for one in mechanisms) else []),
        *([SIMULATED_NOISE] if any(one.guards for one in mechanisms) else []),
    ]


def _error(
    method: str,
    pair: tuple[MechanismAtLevel, MechanismAtLevel],
    trials: TableTrials,
    party: int,
    repeat: int,
) -> Floats:
    """The test error of ``party`` with its variants, where the parties protect as in ``pair``."""
    prepared, codes = trials.prepared(party, repeat), trials.partner_codes[party]
    trial = prepared.trial
    draws = _withholding_draws(trials.partnership, party, trial.seed)
    choices = pair[party], pair[1 - party]
    return errors_when_tested(trial, protected(prepared.federation, method, choices, codes, draws))


def _withholding_draws(partnership: VerticalPartnership, party: int, seed: int) -> Floats:
    """Indexed [``party`` or its partner, row of ``party``].

    A party draws once for each user, whichever task asks, so it withholds the same ones in both.
    """
    users = len(partnership.own.table)
    draws = np.array([stream(seed, "withholding", drawer).random(users) for drawer in (0, 1)])
    return draws[::-1, partnership.views[1].matches] if party else draws
