"""Naming the models of an experiment.

A *cell* gives each party's part in one model: the level at which it shares (``ABSENT``, level 1,
if it shares nothing), or ``OWN`` for the one party that trains the model for itself and so uses
its own rows raw. ``(0.2, 0.4)`` is a joint model, ``(OWN, 0.4)`` is what the first party trains
under exchange, and ``(OWN, ABSENT)`` is the first party alone.
"""

Cell = tuple[float | None, ...]
OWN = None
ABSENT = 1.0


def alone_cell(party: int, party_count: int) -> Cell:
    return tuple(OWN if other == party else ABSENT for other in range(party_count))


def receiver_of(cell: Cell) -> int | None:
    return cell.index(OWN) if OWN in cell else None


def served(cell: Cell) -> list[int]:
    """The parties that serve the cell's model."""
    receiver = receiver_of(cell)
    return [n for n, level in enumerate(cell) if level != ABSENT and receiver in (None, n)]


def senders(cell: Cell) -> dict[int, float]:
    """The parties that share something in the cell, and at which level."""
    return {n: level for n, level in enumerate(cell) if level is not None and level != ABSENT}
