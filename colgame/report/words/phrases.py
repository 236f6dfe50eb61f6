"""Parts of sentences about levels and gains."""

from colgame.common.intervals import Estimate
from colgame.curves.result import Curves
from colgame.evaluation.metrics import metric_label
from colgame.game.solution import Cell
from colgame.report.words.names import (
    arrangement_name,
    levels_phrase,
    parties_with_tasks,
    party_names,
)


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def raw_data(curves: Curves) -> str:
    return "unprotected data" if curves.protocol == "vertical" else "raw data"


def how(curves: Curves, cell: Cell) -> str:
    """As in "with epsilon 5 for both (bounded-dp, joint)". At level 0 the mechanism is idle."""
    name = arrangement_name(curves)
    if not any(curves.levels[party][cell[party]] for party in (0, 1)):
        return joined("without protection", name and f"({curves.protocol} protocol)")
    return joined(f"with {levels_phrase(curves, cell)}", name and f"({name})")


def score_change(curves: Curves, gains: tuple[Estimate, Estimate], error: str = "Error") -> str:
    """As in "Error falls by 1.20% for a and by 0.10% for b (within noise)"."""
    names, clauses, last_verb = party_names(curves), [], ""
    for party in parties_with_tasks(curves):
        gain = gains[party]
        verb = "falls" if (gain.mean >= 0) == (curves.better == "lower") else "rises"
        size = f"by {abs(gain.mean):.2%} for {names[party]}"
        clauses.append(joined("" if verb == last_verb else verb, size, noise_mark(gain)))
        last_verb = verb
    subject = error if curves.better == "lower" else metric_label(curves.metric)
    return f"{subject} {' and '.join(clauses)}"


def noise_mark(gain: Estimate) -> str:
    return "(within noise)" if gain.within_noise and gain.low != gain.high else ""
