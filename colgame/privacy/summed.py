"""Releases of ``co-occurrence`` that are added up before anyone sees them. A simulation only.

Of N members, c = N // 2 may collude, the receiver among them. Each adds 1 / (N - c) of the
variance, so the whole of it is left once any c have subtracted their own parts. There are two
sums: first of the counts, from which the items are chosen, and then of those items' pairs.
"""

from collections.abc import Sequence
from dataclasses import replace

from colgame.curves.guarantee import Guarantee, epsilon_of
from colgame.data.scale import Scale
from colgame.data.trial import Catalogue, Rows, joined
from colgame.privacy.co_occurrence import (
    CoOccurrence,
    CoOccurrences,
    baskets_at,
    noisy_counts,
    noisy_sums,
    noisy_users,
)
from colgame.privacy.noise import NoiseSource
from colgame.privacy.release import Release


def variance_share(members: int) -> float:
    """What each member adds of the variance that a release needs.

    >>> [variance_share(members) for members in (2, 3, 4, 9)]
    [1.0, 0.5, 0.5, 0.2]
    """
    return 1 / (members - members // 2)


class Summed(CoOccurrence):
    """A lone sender has nobody to share the noise with, and makes a plain ``release``."""

    @property
    def key(self) -> str:
        return f"{super().key} summed"

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        plain = super().guarantee(level, scale)
        return replace(
            plain,
            shares=f"{plain.shares}; the senders' counts are summed",
            leaks=(
                f"{plain.leaks}; at this epsilon, a customer of several members, or anyone if over "
                "half collude or without a secure sum, which colgame does not provide"
            ),
        )

    def seen_by(
        self,
        insiders: Sequence[Rows],
        others: Sequence[Rows],
        catalogue: Catalogue,
        level: float,
        noise: NoiseSource,
    ) -> Release[CoOccurrences]:
        """The sum of all members' parts, less those of the ``insiders``: a receiver, or colluders.

        Parts are sums over users with Gaussian noise, so several are drawn as one.
        """
        count, calendar = catalogue.item_count, catalogue.calendar
        share = variance_share(len(insiders) + len(others))
        each = self.multiplier(epsilon_of(level)) * share**0.5
        baskets, inside = baskets_at(joined(insiders), count, calendar), each * len(insiders) ** 0.5
        sums = noisy_sums(
            joined(others),
            count,
            noise,
            multiplier=each * len(others) ** 0.5,
            items=self.shared_items,
            calendar=calendar,
            beside=(noisy_counts(baskets, inside, noise), noisy_users(baskets, inside, noise)),
        )
        return Release(sums, catalogue, self.guarantee(level, catalogue.scale))
