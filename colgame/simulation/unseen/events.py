"""The ``Estimator`` for events.

Sizes are numbers of users, one's own being 1, and L(x) is the logarithm of the score that x users
give, with L(1) = 0. A party of size n that receives a release as good as e users gains
exp(L(n + e) - L(n)) - 1.

L comes from what doubling gains at a quarter and at a half of the own users. e comes from two
halves. Noise with multiplier z on n users is as harmful as k z on k n users, so the halves are
played with the noise per user that the real sender would have, and 1 / e - 1 / n carries over.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.intervals import NORMAL_QUANTILE, SamplingError
from colgame.curves.guarantee import epsilon_of, level_of
from colgame.curves.result import Curves
from colgame.data.parties import Parties
from colgame.evaluation.user_groups import GROUPS
from colgame.privacy.co_occurrence import CoOccurrence
from colgame.privacy.levels import as_grid
from colgame.privacy.mechanism import Mechanism
from colgame.simulation.designs import Design, design_of
from colgame.simulation.lineups import ABSENT, OWN
from colgame.simulation.simulator import Request, Simulator
from colgame.simulation.unseen.division import NAMES, divide, smallest_share
from colgame.simulation.unseen.estimator import Draft, Study
from colgame.simulation.unseen.partner import Partner, Resemblance, resemblance

_EPSILONS = (1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1)  # those that halves may play
# What a doubling gains, as a share of the doubling before it.
_DECAY, _DECAYS = 0.8, (0.4, 0.99)
# The deviation of an estimate: a share of itself, and a share of the unprotected gain.
_SPREADS = {"corrected": (0.2, 0.1), "plain": (0.4, 0.2)}
_ASSUMED = 0.3  # of what the formula for a partner that differs takes off


@dataclass(frozen=True)
class DoublingCurve:
    """L, from the logarithmic gains of going from 1/4 to 1/2 and from 1/2 to 1.

    Attributes:
        floor: L of popularity, below which a small party does not fall.
    """

    earlier: float
    last: float
    floor: float

    def __call__(self, sizes: Floats) -> Floats:
        ratio = self.last / self.earlier if self.earlier > 0 else _DECAY
        decay = float(np.clip(math.sqrt(ratio * _DECAY), *_DECAYS))  # one ratio is noisy
        doublings = np.log2(sizes)
        above = self.last * decay * (1 - decay**doublings) / (1 - decay)
        below = -self.last + (doublings + 1) * self.last / decay
        return np.where(doublings >= -1, above, np.maximum(below, min(self.floor, -self.last)))

    def worth(self, gains: Floats) -> Floats:
        """How many users bring half of the own users these logarithmic gains."""
        users = np.linspace(0, 0.5, 201)
        return np.interp(gains, self(0.5 + users) + self.last, users)


def corrector(
    study: Study, designs: Sequence[Design], partners: Sequence[Partner]
) -> Callable[[Partner], list[Draft]]:
    if any(design.protocol != "exchange" for design in designs):
        raise ColgameError(
            f"{flag('partner_size')}: on events the corrected estimate is for "
            f"{flag('protocol', 'exchange')}. Use that, or {flag('estimator', 'plain')}."
        )
    needed = _designs_for_halves(designs, [1.0, *(partner.size for partner in partners)])
    played = study.played(divide(study.own, 1.0, Resemblance()), [*needed.values()])
    halves, curve = dict(zip(needed, played, strict=True)), _doubling_curve(study, played[0])
    return lambda partner: [_corrected(study.own, one, partner, halves, curve) for one in designs]


def with_error(draft: Draft, partner: Partner) -> Curves:
    gains, (of_itself, of_ceiling) = draft.curves.gains, _SPREADS[partner.estimator]
    parts = (
        of_itself * gains,
        of_ceiling * gains[:, :1, :1],
        _ASSUMED * (draft.if_alike - gains),
        np.nan_to_num(draft.margins) / NORMAL_QUANTILE,
    )
    return replace(
        draft.curves,
        estimator_error=np.linalg.norm(np.broadcast_arrays(*parts), axis=0),
        # The estimator's error includes it. Stating it as 0 gives a single repeat intervals too.
        sampling_error=SamplingError(np.zeros((1, *gains.shape)), GROUPS, lasting=1.0),
        sampling_error_alone=None,
    )


def findings(own: Parties, metric: str) -> list[Finding]:
    return []


def provenance(own: Parties) -> dict[str, Any]:
    pairs, users, _ = own.size
    questions = [
        f"How many users it has, and how many items each. You have {users:,}, with "
        f"{pairs / users:.1f} each. The ratio of the users is the partner size.",
        "What share of your events concern items that it has too (the item overlap). A private "
        "set intersection can count this.",
        "What share of the smaller party's users you have in common (the user overlap).",
    ]
    return {"ask_partner": questions}


def _designs_for_halves(
    designs: Sequence[Design], sizes: Sequence[float]
) -> dict[Mechanism, Design]:
    needed: dict[Mechanism, set[float]] = {}
    for design in designs:
        for mechanism, levels in zip(design.mechanisms, design.levels, strict=True):
            needed.setdefault(mechanism, set()).update(_levels_for_halves(mechanism, levels, sizes))
    return {one: design_of(one, "exchange", as_grid(levels)) for one, levels in needed.items()}


def _levels_for_halves(
    mechanism: Mechanism, levels: Sequence[float], sizes: Sequence[float]
) -> Sequence[float]:
    """Those of ``_EPSILONS`` that span the noise per user of senders of these sizes."""
    if not isinstance(mechanism, CoOccurrence) or len(levels) == 1:
        return levels
    noises = np.outer(_noises(mechanism, levels[1:]), 0.5 / np.array(sizes))
    offered = [level_of(epsilon) for epsilon in _EPSILONS]
    first, last = np.searchsorted(_noises(mechanism, offered), [noises.min(), noises.max()])
    return offered[max(0, first - 1) : last + 1]


def _noises(mechanism: CoOccurrence, levels: Sequence[float] | Floats) -> Floats:
    return np.array([mechanism.multiplier(epsilon_of(level)) for level in levels])


def _doubling_curve(study: Study, halves: Curves) -> DoublingCurve:
    last = max(float(np.log1p(halves.gains[:, 0, 0]).mean()), 1e-6)
    earlier = 0.0
    if smallest_share(study.own) <= 0.25:
        quarters = replace(study.own, names=(*NAMES, "the rest"), shares=(1.0, 1.0, 2.0))
        lineups = (OWN, ABSENT, ABSENT), (OWN, 0.0, ABSENT)
        with Simulator(quarters, study.procedure) as simulator:
            [scores] = simulator.figures([Request(lineups)], study.repeats)
        earlier = float(np.log(scores[:, 1, 0].mean() / scores[:, 0, 0].mean()))
    assert halves.popularity is not None
    floor = math.log(max(np.mean(halves.popularity) / halves.alone.mean(), 0.01)) - last
    return DoublingCurve(earlier, last, floor)


def _worth(
    mechanism: Mechanism, levels: Sequence[float], size: float, halves: Curves, curve: DoublingCurve
) -> Floats:
    """For each level, how many users the release of a sender of this size is worth."""
    gains = np.log1p((halves.gains[0, 0, :] + halves.gains[1, :, 0]) / 2)
    gains[0] = curve.last
    if not isinstance(mechanism, CoOccurrence):
        return 2 * size * curve.worth(np.interp(levels, halves.levels[0], gains))
    if len(levels) == 1:
        return np.array([size])
    played = np.log(_noises(mechanism, halves.levels[0][1:]))
    wanted = np.log(_noises(mechanism, levels[1:]) * 0.5 / size)
    in_halves = curve.worth(np.interp(wanted, played, gains[1:]))
    return np.append(size, in_halves / (1 + in_halves * (1 / size - 2)))


def _corrected(
    own: Parties,
    design: Design,
    partner: Partner,
    halves: dict[Mechanism, Curves],
    curve: DoublingCurve,
) -> Draft:
    sizes, alike = np.array([1.0, partner.size]), resemblance(partner, own.by)
    shape = 2, *map(len, design.levels)
    if_alike, gains = np.empty((2, *shape))
    for party, sender in ((0, 1), (1, 0)):
        mechanism, size = design.mechanisms[sender], sizes[party]
        users = _worth(mechanism, design.levels[sender], sizes[sender], halves[mechanism], curve)
        new = 1 - alike.duplicated * sizes.min() / sizes[sender]
        # A pair of items tells something only if both are shared, and mean the same.
        usable = (alike.common * (1 - alike.shifted)) ** 2
        full, less = (np.expm1(curve(size + one) - curve(size)) for one in (users, new * users))
        if_alike[party], gains[party] = (
            np.expand_dims(one, party) for one in (full, usable * less)
        )
    measured = halves[design.mechanisms[0]]
    scores = measured.together[:, :, 0, 0].mean(axis=1, keepdims=True) * np.exp(curve(sizes))
    assert measured.popularity is not None
    estimate = replace(
        measured,
        mechanisms=(design.mechanisms[0].name, design.mechanisms[1].name),
        levels=(np.array(design.levels[0]), np.array(design.levels[1])),
        alone=scores,
        together=scores[..., None, None] * (1 + gains),
        guarantees=design.guarantees(own.scale),
        provenance={**measured.provenance, "popularity": [float(np.mean(measured.popularity))] * 2},
    )
    # The halves' own noise goes into the estimate in proportion.
    margin = float(np.nan_to_num(measured.gain_margins[:, 0, 0]).mean()) / math.sqrt(2)
    margins = margin * gains[:, :1, :1] / math.expm1(curve.last)
    return Draft(estimate, if_alike, margins)
