"""The curves for an unseen partner, from one's own events.

Sizes are numbers of users, one's own being 1, and L(x) is the logarithm of the score that x users
give, with L(1) = 0. A party of size n that receives a release as good as e users gains
exp(L(n + e) - L(n)) - 1.

L comes from what doubling gains at a quarter and at a half of the own users. e comes from two
halves. Noise with multiplier z on n users is as harmful as k z on k n users, so the halves are
played with the noise per user that the real sender would have, and 1 / e - 1 / n carries over.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding, stored_findings
from colgame.common.intervals import NORMAL_QUANTILE, SamplingError
from colgame.curves.guarantee import epsilon_of, level_of
from colgame.curves.result import Curves
from colgame.data.parties import Parties
from colgame.evaluation.user_groups import GROUPS
from colgame.privacy.co_occurrence import CoOccurrence
from colgame.privacy.levels import as_grid
from colgame.privacy.mechanism import Mechanism
from colgame.simulation.designs import Design, design_of, measure_designs
from colgame.simulation.lineups import ABSENT, OWN
from colgame.simulation.simulator import Procedure, Request, Simulator
from colgame.simulation.unseen import advice
from colgame.simulation.unseen.division import NAMES, divide, smallest_share
from colgame.simulation.unseen.partner import Partner, Resemblance, resemblance, spelled_out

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


def estimate_for_events(
    own: Parties,
    designs: Sequence[Design],
    partners: Sequence[Partner],
    procedure: Procedure,
    repeats: range,
) -> list[list[Curves]]:
    """Both parties' curves, indexed [partner][design]."""
    if partners[0].estimator == "plain":
        return [_plain(own, designs, partner, procedure, repeats) for partner in partners]
    if any(design.protocol != "exchange" for design in designs):
        raise ColgameError(
            "--partner-size: on events the corrected estimate is for --protocol exchange. Use "
            "that, or --estimator plain."
        )
    sizes = [1.0, *(partner.size for partner in partners)]
    played = _designs_for_halves(designs, sizes)
    with Simulator(divide(own, 1.0, Resemblance()), procedure) as simulator:
        halves = dict(
            zip(played, measure_designs(simulator, [*played.values()], repeats), strict=True)
        )
    curve = _doubling_curve(own, next(iter(halves.values())), procedure, repeats)
    return [
        [_corrected(own, design, partner, halves, curve) for design in designs]
        for partner in partners
    ]


def _plain(
    own: Parties, designs: Sequence[Design], partner: Partner, procedure: Procedure, repeats: range
) -> list[Curves]:
    with Simulator(divide(own, partner.size, resemblance(partner, own.by)), procedure) as simulator:
        played = measure_designs(simulator, designs, repeats)
    return [_finished(own, one, one.gains, one.gain_margins, partner) for one in played]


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


def _doubling_curve(
    own: Parties, halves: Curves, procedure: Procedure, repeats: range
) -> DoublingCurve:
    last = max(float(np.log1p(halves.gains[:, 0, 0]).mean()), 1e-6)
    earlier = 0.0
    if smallest_share(own) <= 0.25:
        quarters = replace(own, names=(*NAMES, "the rest"), shares=(1.0, 1.0, 2.0))
        lineups = (OWN, ABSENT, ABSENT), (OWN, 0.0, ABSENT)
        with Simulator(quarters, procedure) as simulator:
            [scores] = simulator.figures([Request(lineups)], repeats)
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
) -> Curves:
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
    return _finished(own, estimate, if_alike, margins, partner)


def _finished(
    own: Parties, curves: Curves, if_alike: Floats, margins: Floats, partner: Partner
) -> Curves:
    of_itself, of_ceiling = _SPREADS[partner.estimator]
    parts = (
        of_itself * curves.gains,
        of_ceiling * curves.gains[:, :1, :1],
        _ASSUMED * (if_alike - curves.gains),
        np.nan_to_num(margins) / NORMAL_QUANTILE,
    )
    findings = [*_findings(own, partner), *curves.findings]
    return replace(
        curves,
        estimator_error=np.linalg.norm(np.broadcast_arrays(*parts), axis=0),
        # The estimator's error includes it. Stating it as 0 gives a single repeat intervals too.
        sampling_error=SamplingError(np.zeros((1, *curves.gains.shape)), GROUPS, lasting=1.0),
        sampling_error_alone=None,
        provenance={
            **curves.provenance,
            "partner": asdict(spelled_out(partner, own.by)),
            **stored_findings(findings),
            "ask_partner": _questions(own),
        },
    )


def _findings(own: Parties, partner: Partner) -> list[Finding]:
    found = [
        Finding("unseen-partner", advice.METHODS[partner.estimator].format(by=own.by)),
        Finding("assumed-likeness", advice.assumption(own.by, partner)),
    ]
    if not 1 / advice.EVALUATED_RATIO <= partner.size <= advice.EVALUATED_RATIO:
        rough = f"--partner-size {partner.size:g} is outside the sizes at which the estimate was "
        found.append(
            Finding("unchecked-estimate", f"{rough}checked. It is a rough guide.", "warning")
        )
    return found


def _questions(own: Parties) -> list[str]:
    pairs, users, _ = own.size
    return [
        f"How many users it has, and how many items each. You have {users:,}, with "
        f"{pairs / users:.1f} each. The ratio of the users is --partner-size.",
        "What share of your events concern items that it has too (--item-overlap). A private set "
        "intersection can count this.",
        "What share of the smaller party's users you have in common (--user-overlap).",
    ]
