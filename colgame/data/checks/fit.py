"""How well real parties' data fit together: all the checks that need more than one party."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.findings import Finding
from colgame.data.checks.affinity import affinity
from colgame.data.checks.agreement import Agreement, agreement, mismatch_findings, tally
from colgame.data.checks.copies import find_copies
from colgame.data.checks.scales import scale_findings
from colgame.data.dataset import Dataset
from colgame.data.matching import common_numbering, find_twins, keep_apart, sides_of

_DIGITS = 12


@dataclass(frozen=True, eq=False)
class PartyFit:
    """What the checks found.

    Attributes:
        agreements: For each two parties, by their positions.
        twins: For each row of all parties, the first row of the same person and item, which is
            held out with it. None where the parties have nobody in common.
    """

    agreements: Mapping[tuple[int, int], Agreement]
    twins: Ints | None = field(repr=False)
    findings: tuple[Finding, ...]

    @property
    def repeated_rows(self) -> int:
        return 0 if self.twins is None else int(np.sum(self.twins != np.arange(len(self.twins))))


def check_fit(names: Sequence[str], data: Sequence[Dataset], by: str) -> PartyFit:
    """``by`` names what each party has to itself; the other side's IDs should mean the same."""
    own, common = sides_of(data, by)
    things, _ = common_numbering(common)
    holders, _ = keep_apart([numbers for numbers, _ in own])
    found = agreements(data, by)
    twins, copies = _twins(data, holders, things, common_numbering(own)[0])
    findings = scale_findings(names, data) + _mismatches(names, data, found, by)
    fit = PartyFit(found, twins, tuple(findings))
    if twins is None:
        return fit
    renamed = f" {copies:,} {by} seem to be copies under other IDs, exact or near." * (copies > 0)
    message = (
        f"{fit.repeated_rows:,} {data[0].feedback} stand at more than one party.{renamed} Each is "
        f"held out at all parties or at none, so nothing is gained from it. The parties' {by} "
        "still count as separate ones. If that is a slip, remove the copies from one file."
    )
    return PartyFit(found, twins, (Finding("duplicate-users", message, "warning"), *findings))


def agreements(data: Sequence[Dataset], by: str) -> dict[tuple[int, int], Agreement]:
    # Padded, numbers sort by their value.
    padded = [(rows, ids.str.pad_start(_DIGITS, "\0")) for rows, ids in sides_of(data, by)[1]]
    things, count = common_numbering(padded)
    parts = np.split(things, np.cumsum([len(one) for one in data])[:-1])
    tallies = [tally(part, _rated(one), count) for part, one in zip(parts, data, strict=True)]
    found = {}
    for a, b in combinations(range(len(data)), 2):
        found[a, b] = agreement(tallies[a], tallies[b])
        if data[0].feedback == "events":
            logs = (data[a].users, parts[a]), (data[b].users, parts[b])
            found[a, b] = replace(found[a, b], affinity=affinity(*logs, count))
    return found


def _rated(one: Dataset) -> Floats | None:
    return one.values if one.feedback == "ratings" else None


def _mismatches(
    names: Sequence[str],
    data: Sequence[Dataset],
    found: Mapping[tuple[int, int], Agreement],
    by: str,
) -> list[Finding]:
    """One for each odd party, rather than one for each pair that it is in."""
    noun = "item" if by == "users" else "user"
    odd = [pair for pair, one in found.items() if mismatch_findings(one, ("", ""), noun=noun)]
    told = []
    while odd:
        [(party, _)] = Counter(party for pair in odd for party in pair[::-1]).most_common(1)
        a, b = next(pair for pair in odd if party in pair)
        turned = _turned(data, party)
        told += mismatch_findings(found[a, b], (names[a], names[b]), noun=noun, turned=turned)
        odd = [pair for pair in odd if party not in pair]
    return told


def _turned(data: Sequence[Dataset], party: int) -> str:
    """All parties' own scales as ``--scale`` takes them, with one the other way round."""
    ends = [(own.low, own.high) if (own := one.own_scale) else one.scale for one in data]
    ends[party] = ends[party][1], ends[party][0]
    return ",".join(f"{worst:g}:{best:g}" for worst, best in ends)


def _twins(
    data: Sequence[Dataset], holders: Ints, things: Ints, ids: Ints
) -> tuple[Ints | None, int]:
    """The twins under equal IDs or other ones, and how many people have other ones."""
    values = np.concatenate([one.values for one in data]) if _rated(data[0]) is not None else None
    party_of, id_of = np.empty((2, holders.max() + 1), np.int64)
    party_of[holders] = np.repeat(np.arange(len(data)), [len(one) for one in data])
    id_of[holders] = ids
    equal, pairs = find_twins(data), find_copies(holders, things, values, party_of)
    if not len(pairs):
        return equal, 0
    renamed = len(np.unique(pairs[id_of[pairs[:, 0]] != id_of[pairs[:, 1]]].max(axis=1)))
    if equal is not None:
        pairs = np.vstack([pairs, np.column_stack([holders, holders[equal]])])
    keys = _people(pairs, len(party_of))[holders] * (int(things.max()) + 1) + things
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[places].astype(np.int32), renamed


def _people(pairs: Ints, count: int) -> Ints:
    """One number for all users whom ``pairs`` connect."""
    from scipy.sparse import coo_array  # slow to import, and honest data does without
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), (count, count))
    return np.asarray(connected_components(links, directed=False)[1], np.int64)
