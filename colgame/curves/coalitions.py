"""Errors of several parties, alone and in every coalition.

A *profile* gives each party's privacy level, with ``LEAVE`` for one that is not in the coalition.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, write_result
from colgame.common.findings import Finding, restored_findings
from colgame.common.flags import flag
from colgame.common.intervals import Estimate, SamplingError, replicates
from colgame.common.stored import to_json
from colgame.curves.baselines import is_forward
from colgame.curves.gain import Better, repeat_gains
from colgame.curves.guarantee import Guarantee
from colgame.curves.risk import Risk
from colgame.curves.schemas import file_content

KIND = "coalitions"
POOLINGS = ("apart", "summed")
LEAVE = 1.0
MOST_PARTIES = 12
MOST_PROFILES = 20_000
_MOST_ERRORS = 5_000_000  # so that the file can be read back

Profile = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class CoalitionErrors:
    """What was measured. It holds the parties' names, but no rating and no user or item ID.

    Attributes:
        level: The level at which all members share when coalitions are compared.
        levels: The ascending levels of the privacy game, from 0; empty where it was not measured.
        guarantees: What each level promises: first ``level``, then each of ``levels``.
        profiles: All that ``needed_profiles`` names, indexed [profile, party].
        alone: Errors indexed [repeat, party].
        together: Errors indexed [repeat, profile, party]; NaN for a party that leaves.
        provenance: As in ``Curves``, and so are ``better`` and ``sampling_error``.
        risk: What attacks achieve, with the levels in the order of ``guarantees``.
        apart: Only where releases were summed: the same coalitions with each sent by itself.
    """

    parties: tuple[str, ...]
    mechanism: str
    protocol: str
    metric: str
    level: float
    levels: tuple[float, ...]
    guarantees: tuple[Guarantee, ...] = field(repr=False)
    profiles: Floats = field(repr=False)
    alone: Floats = field(repr=False)
    together: Floats = field(repr=False)
    provenance: Mapping[str, Any] = field(default_factory=dict, repr=False)
    better: Better = "lower"
    sampling_error: SamplingError | None = field(default=None, repr=False)
    risk: Risk | None = field(default=None, repr=False)
    apart: "CoalitionErrors | None" = field(default=None, repr=False)

    @property
    def pooling(self) -> str:
        return "summed" if self.apart else "apart"

    @property
    def findings(self) -> tuple[Finding, ...]:
        return restored_findings(self.provenance)

    @property
    def ceiling(self) -> tuple[Estimate, ...] | None:
        """Each party's gain if all share unprotected, where level 0 is not among the levels."""
        with suppress(TypeError, ValueError):  # a file from elsewhere may hold anything here
            ends = np.array(self.provenance.get("ceiling"), float).reshape(len(self.parties), 3)
            return tuple(Estimate(*own) for own in ends.tolist())
        return None

    @property
    def repeats(self) -> int:
        return len(self.alone)

    @property
    def has_intervals(self) -> bool:
        return self.repeats > 1 or self.sampling_error is not None

    @property
    def all_levels(self) -> tuple[float, ...]:
        return self.level, *self.levels

    def guarantee(self, level: float) -> Guarantee:
        return self.guarantees[self.all_levels.index(level)]

    def gains(self, profiles: Floats) -> Floats:
        """The gains as [replicate, profile, party]; 0 for a party not sharing.

        The replicates stand in for the repeats, and their spread includes the sampling error.
        """
        position = {tuple(known): n for n, known in enumerate(self.profiles.tolist())}
        sharing = is_sharing(profiles)
        rows = np.zeros(len(profiles), int)
        rows[sharing.any(axis=1)] = [
            position[tuple(profile)] for profile in profiles[sharing.any(axis=1)].tolist()
        ]
        gains = repeat_gains(
            self.alone[:, None], self.together, self.better, forward=is_forward(self.provenance)
        )
        return np.where(sharing, replicates(gains, self.sampling_error)[:, rows], 0.0)

    def save(self, path: PathLike, *, force: bool = False) -> Path:
        return write_result(path, to_json(self._content()), force=force)

    def _content(self) -> dict[str, Any]:
        content = file_content(KIND, replace(self, apart=None), is_summed=bool(self.apart))
        del content["apart"]
        if self.apart is None:
            return content
        return content | {"pooling": self.pooling, "apart": self.apart._content()}


def is_sharing(profiles: Floats) -> Mask:
    """Who stays and has a partner: a lone stayer shares nothing."""
    stays = profiles != LEAVE
    return stays & (stays.sum(axis=-1, keepdims=True) > 1)


def all_profiles(party_count: int, levels: Iterable[float]) -> Floats:
    """Each party at each level or leaving, as [profile, party]; the last party varies fastest."""
    return np.array(list(product((*levels, LEAVE), repeat=party_count)))


def needed_profiles(party_count: int, level: float, levels: tuple[float, ...]) -> list[Profile]:
    """Every coalition of two or more: all members at ``level``, and each at any of ``levels``."""
    both = np.concatenate([all_profiles(party_count, grid) for grid in ((level,), levels)])
    return list(dict.fromkeys(map(tuple, both[is_sharing(both).any(axis=1)].tolist())))


def check_size(party_count: int, level_count: int, repeats: int) -> None:
    """Refuse what cannot be enumerated in full."""
    if party_count > MOST_PARTIES:
        raise ColgameError(
            f"{party_count:,} parties are too many: every coalition is measured, and their number "
            f"doubles with each party. Merge or leave out some, to keep at most {MOST_PARTIES}."
        )
    profiles = (level_count + 1) ** party_count
    if profiles > MOST_PROFILES:
        fitting = int(MOST_PROFILES ** (1 / party_count)) - 1
        raise ColgameError(
            f"{flag('levels')}: {party_count} parties that each play one of {level_count} levels "
            f"(0 is always one) or leave make {profiles:,} profiles, and the limit is "
            f"{MOST_PROFILES:,}. Use at most {fitting} for {party_count} parties, or fewer parties."
        )
    most_repeats = _MOST_ERRORS // (party_count * (profiles + 2**party_count))
    if repeats > most_repeats:
        raise ColgameError(
            f"{flag('repeats')}: {repeats} repeats of so many coalitions are too many to store. "
            f"Use at most {most_repeats}."
        )
