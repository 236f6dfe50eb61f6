"""Finding a person's record from a few items that they are known to have (after Narayanan and
Shmatikov 2008, arXiv cs/0610105).

The attacker ranks all released records by likelihood. Where a share q of the rows is released, a
known item i of popularity p_i in a record of m items adds log(1 + q / ((1 - q) m p_i)): it is
either one of those m, or was withheld and is as likely as anybody's. The attack succeeds if the
person's record is first, with no tie.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from colgame.common.arrays import Mask
from colgame.data.trial import Catalogue, Rows
from colgame.privacy.attacks.attack import Attack
from colgame.privacy.release import Release, SharedRatings

KNOWN_ITEMS = 4
TARGETS = 2000
_LEAST_WITHHELD = 1e-9  # keeps the logarithm finite where nothing is


class Linkage(Attack):
    name = "linkage"
    needs_records = True

    def __init__(self, own: Rows, catalogue: Catalogue, rng: np.random.Generator) -> None:
        super().__init__(own, catalogue, rng)
        self._targets = np.sort(rng.permutation(np.unique(own.users))[:TARGETS])
        theirs = own.take(rng.permutation(np.flatnonzero(np.isin(own.users, self._targets))))
        theirs = theirs.take(np.argsort(theirs.users, kind="stable"))
        places = np.arange(len(theirs)) - np.searchsorted(theirs.users, theirs.users)
        known = theirs.take(places < KNOWN_ITEMS)
        self._known = sparse.csr_array(
            (np.ones(len(known)), (np.searchsorted(self._targets, known.users), known.items)),
            (len(self._targets), catalogue.item_count),
        )

    def advantage(self, release: Release[Any]) -> float:
        if not isinstance(release.payload, SharedRatings):
            return math.nan
        sent = ~np.isnan(release.payload.slots.values)
        return self._found_among_all if sent.all() else self._found(sent)

    @cached_property
    def _found_among_all(self) -> float:
        return self._found(np.ones(len(self.own), bool))

    def _found(self, sent: Mask) -> float:
        from colgame.privacy.attacks.linkage_kernel import singled_out  # loads Numba

        rows, (user_count, item_count) = self.own.take(sent), self.catalogue.shape
        if self.catalogue.by == "items":  # records bear the IDs that both parties use
            return float(np.isin(self._targets, rows.users).mean())
        share = len(rows) / len(self.own)
        sizes, counts = np.bincount(rows.users), np.bincount(rows.items)
        chance = max(1 - share, _LEAST_WITHHELD) * counts[rows.items] / max(len(rows), 1)
        evidence = sparse.csr_array(
            (np.log1p(share / (sizes[rows.users] * chance)), (rows.items, rows.users)),
            (item_count, user_count),
        )
        known = self._known.indptr, self._known.indices
        records = evidence.indptr, evidence.indices, evidence.data
        found = singled_out(self._targets, *known, *records, np.zeros(user_count))
        return found / len(self._targets)
