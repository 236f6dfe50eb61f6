"""A *lineup* names one model by each party's part in it.

A part is the level at which the party shares (``ABSENT``, level 1, if it shares nothing), or
``OWN`` for the one party that trains the model for itself and so uses its own rows raw.
``(0.2, 0.4)`` is a joint model, ``(OWN, 0.4)`` is what the first party trains under exchange, and
``(OWN, ABSENT)`` is the first party alone.
"""

Lineup = tuple[float | None, ...]
OWN = None
ABSENT = 1.0


def alone_lineup(party: int, party_count: int) -> Lineup:
    return tuple(OWN if other == party else ABSENT for other in range(party_count))


def receiver_of(lineup: Lineup) -> int | None:
    return lineup.index(OWN) if OWN in lineup else None


def served(lineup: Lineup) -> list[int]:
    """The parties that serve the lineup's model."""
    receiver = receiver_of(lineup)
    return [n for n, level in enumerate(lineup) if level != ABSENT and receiver in (None, n)]


def senders(lineup: Lineup) -> dict[int, float]:
    """The parties that share something in the lineup, and at which level."""
    return {n: level for n, level in enumerate(lineup) if level is not None and level != ABSENT}
