"""From two halves of the own data to parties of any size. Gains are differences of log errors.

A party of size n gains L(n) - L(n + m) from m new users, where L is the learning curve.

Under exchange, a protected partner counts as less data. If the halves keep the share k of their
gain at some level, a user at that level is worth w = 2^k - 1 unprotected ones, because the gain is
about linear in log size. The gain is then L(n) - L(n + w m).

Under joint, protection does harm: H(a, b) for a half at level a whose partner is at b. The harm to
a party that holds the share q of the pool is the parabola through three known points:

    q = 1     H(a, a)                        the whole pool is at level a
    q = 1/2   H(a, b)
    q = 0     H(b, b) + H(a, b) - H(b, a)    the pool is at b, and only the party's own rows at a

Of that, H(a, 0) - H(0, a) comes through the party's own users. The rest comes through the pool,
and wanes as the learning curve levels off.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.intervals import SamplingError
from colgame.curves.gain import score_after
from colgame.curves.result import Curves
from colgame.recsys.learner import TRUSTS
from colgame.simulation.unseen.evidence import Evidence
from colgame.simulation.unseen.learning_curve import LearningCurve
from colgame.simulation.unseen.partner import Resemblance

_ALL = slice(None)
_LEAST_SLOPE = 0.002  # keeps a ratio of two slopes tame where both are about zero


@dataclass(frozen=True)
class Constants:
    """Fitted to the true gains on MovieLens, MovieTweetings and Jester.

    Attributes:
        stakes: A better model has more to lose: harm grows by exp(stakes * fall in log error).
        waning: The pool's harm goes with this power of the learning curve's slope.
        caution: The share of the gain that a receiver forgoes by first asking for evidence.
    """

    stakes: float
    waning: float
    caution: float


FITTED = Constants(stakes=4.47, waning=0.70, caution=0.07)


@dataclass(frozen=True, eq=False)
class _Extrapolation:
    """``halves`` is one half's gain as [own level, other's level]."""

    curve: LearningCurve
    halves: Floats
    shift_loss: float
    alike: Resemblance
    constants: Constants

    def joint(self, size: float, other: float) -> Floats:
        harm = self.halves[0, 0] - self.halves
        even = np.diagonal(harm)
        whole, none = even[:, None], even + harm - harm.T
        q = size / (size + other)
        mixed = q * (2 * q - 1) * whole + 4 * q * (1 - q) * harm + (1 - q) * (1 - 2 * q) * none
        own = harm[:, :1] - harm[:1].T
        shared = self._benefit(size, other, np.ones(1)) - self._grown(mixed, own, size + other)
        common = self.alike.common
        return common * shared - (1 - common) * self._grown(whole, own, size)

    def exchange(self, size: float, other: float) -> Floats:
        gains = np.maximum(0, self.halves[0])
        kept = np.minimum(1, gains / gains[0]) if gains[0] else np.arange(len(gains)) == 0
        benefits = [self._benefit(size, other, trust * (2.0**kept - 1)) for trust in TRUSTS]
        best = np.maximum(0, np.max(benefits, axis=0))
        return np.tile(self.alike.common * (1 - self.constants.caution) * best, (len(best), 1))

    def _benefit(self, size: float, other: float, worth: Floats) -> Floats:
        """The fall in log error from the partner's new users, less the harm of shifted items."""
        shifted = self.alike.shifted
        new = other - self.alike.duplicated * min(size, other)
        misleading = max(0.0, self.shift_loss - shifted * float(self.curve.fall(0.5, 0.5)))
        pull = 2 * worth * other / (size + worth * other)
        harm = misleading * pull**2 * self._stakes(size + other)
        return (1 - shifted) * self.curve.fall(size, worth * new) - harm

    def _grown(self, harm: Floats, own: Floats, size: float) -> Floats:
        """``harm``, of which ``own`` is not the pool's, where the pool has this size."""
        now, then = (self.curve.fall(one / 2, one / 2) + _LEAST_SLOPE for one in (1.0, size))
        return (own + (harm - own) * (then / now) ** self.constants.waning) * self._stakes(size)

    def _stakes(self, size: float) -> float:
        return float(np.exp(self.constants.stakes * (self.curve.at(1) - self.curve.at(size))))


def estimated_gains(
    evidence: Evidence,
    halves: Curves,
    size: float,
    alike: Resemblance,
    constants: Constants = FITTED,
    repeats: Ints | slice = _ALL,
) -> Floats:
    """The gains as [party, level, level], from the means of these repeats."""
    sides = np.log(halves.alone[:, :, None, None] / halves.together)[repeats].mean(axis=0)
    model = _Extrapolation(
        curve=evidence.curve(evidence.ladder[repeats].mean(axis=0)),
        halves=(sides[0] + sides[1].T) / 2,
        shift_loss=float(evidence.shift_losses[alike.shifted][repeats].mean()),
        alike=alike,
        constants=constants,
    )
    gain = model.joint if halves.protocol == "joint" else model.exchange
    return np.asarray(-np.expm1(-np.array([gain(1.0, size), gain(size, 1.0).T])))


def corrected(
    evidence: Evidence,
    halves: Curves,
    size: float,
    alike: Resemblance,
    constants: Constants = FITTED,
) -> Curves:
    """``halves`` carried over to a partner of this size.

    The estimate is made once, from the means of all repeats, because ratios of single repeats
    are unstable. The repeats returned are jackknife pseudo-values centred on it, so that their
    spread gives its standard error as that of measured repeats would.
    """
    estimate = partial(estimated_gains, evidence, halves, size, alike, constants)
    gains, repeats = estimate()[None], np.arange(halves.repeats)
    if len(repeats) > 1:
        without = np.array([estimate(np.delete(repeats, repeat)) for repeat in repeats])
        gains = gains + (len(repeats) - 1) * (without.mean(axis=0) - without)
    alone = np.exp([evidence.curve(ladder).at([1.0, size]) for ladder in evidence.ladder])
    return replace(
        halves,
        alone=alone,
        together=score_after(alone[:, :, None, None], gains),
        sampling_error=_resized(halves.sampling_error, size),
        sampling_error_alone=_resized(halves.sampling_error_alone, size),
    )


def _resized(error: SamplingError | None, size: float) -> SamplingError | None:
    """A half's sampling error, scaled to parties with 2 and 2 * ``size`` times its users."""
    if error is None:
        return None
    factors = np.reshape([2, 2 * size], (2, *[1] * (error.components.ndim - 2))) ** -0.5
    return replace(error, components=error.components * factors)
