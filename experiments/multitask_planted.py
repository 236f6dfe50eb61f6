"""MOCHA and Kapuccino on planted tasks: accuracy, unreliable nodes, and how costs grow.

Run: python -m experiments.multitask_planted
"""

import numpy as np
import polars as pl

from colgame.api.multitask import multitask
from colgame.common.streams import stream
from colgame.federated.multitask.bases import exact_bases, linear_bases, nystrom_bases
from colgame.federated.multitask.parties import form_group, read_parties
from colgame.federated.multitask.solver import DualProblem, Schedule, Solver
from colgame.report.numbers import byte_size, number_interval
from experiments.shared import markdown_table, publish

FORMS = ("MOCHA", "Kapuccino, exact", "Kapuccino, federated")


def planted_table(parties: int = 12, rows: int = 75, seed: int = 0) -> pl.DataFrame:
    """Parties share a curved boundary, each a little bent; every second one has it reversed."""
    generator = stream(seed, "planted tasks")
    owners = np.repeat(np.arange(parties), rows)
    inputs = generator.normal(size=(len(owners), 4))
    shared = np.sin(2 * inputs[:, 0]) + inputs[:, 1] * inputs[:, 2]
    own = 0.2 * np.sum(generator.normal(size=(parties, 4))[owners] * inputs, axis=1)
    signal = np.where(owners % 2, -shared, shared) + own + 0.2 * generator.normal(size=len(owners))
    columns = {f"x{number}": column for number, column in enumerate(inputs.T)}
    return pl.DataFrame({"party": owners, **columns, "label": (signal > 0).astype(int)})


def planted_solver(form: str, schedule: Schedule, parties: int, rows: int, rank: int) -> Solver:
    """A solver with all of ``rows`` a party to train on, before its first round."""
    table = planted_table(parties, 2 * rows)
    data = read_parties(table, party_column="party", train_rows=rows)
    group = form_group(data, data.names, [0] * parties, repeat=0, seed=0)
    bases = linear_bases(group), exact_bases(group), nystrom_bases(group, rank)
    basis = list(bases[FORMS.index(form)])[-1]
    targets, weights = 2 * group.train.labels - 1, np.full(parties * rows, 1 / rows)
    problem = DualProblem(
        basis.train, targets, group.train.owners, weights, parties, True, basis.raw_width
    )
    return Solver(problem, schedule, stream(0, "visits"))


def costs(form: str, parties: int = 4, rows: int = 100, rank: int = 32) -> tuple[float, int, int]:
    """Bytes a round over the first ten, bytes of solver state, and bytes of inputs."""
    solver = planted_solver(form, Schedule(gap=0, most_rounds=10, updates=0), parties, rows, rank)
    solver.solve(penalty=1e-3)
    state = solver.duals.nbytes + solver.totals.nbytes + solver.relationship.nbytes
    return solver.traffic / solver.rounds, state, solver.problem.inputs.nbytes


def accuracy_table() -> str:
    result = multitask(planted_table(), party_column="party")
    rows = [
        [one.name, number_interval(one.error), number_interval(one.excess), f"{one.auc.mean:.3f}"]
        for one in result.methods
    ]
    return markdown_table(["method", "Brier score", "minus the best", "AUC"], rows)


def unreliable_table() -> str:
    conditions = {
        "all on time": (1.0, 0.0),
        "each does 10% to 100% of a pass": (0.1, 0.0),
        "each misses half the rounds": (1.0, 0.5),
        "both": (0.1, 0.5),
    }
    rows = []
    for name, (slowest, dropped) in conditions.items():
        schedule = Schedule(gap=1e-4, most_rounds=10**5, slowest=slowest, dropped=dropped)
        solver = planted_solver(FORMS[2], schedule, parties=12, rows=60, rank=64)
        solver.solve(penalty=1e-3)
        rows.append([name, f"{solver.rounds:,}", f"{solver.gap:.1e}"])
    return markdown_table(["nodes", "rounds", "relative gap"], rows)


def growth_table() -> str:
    rows = []
    for form in FORMS:
        base = costs(form)
        grown = costs(form, rows=400), costs(form, parties=16, rows=25), costs(form, rank=128)
        for position, name in enumerate(["sent in a round", "solver state", "inputs"]):
            factors = [f"{larger[position] / base[position]:.1f}" for larger in grown]
            rows.append([form, name, byte_size(base[position]), *factors])
    return markdown_table(["form", "bytes", "at first", "n x 4", "t x 4", "rank x 4"], rows)


def main() -> None:
    publish("evidence/multitask.md", "planted", accuracy_table())
    publish("evidence/multitask.md", "unreliable", unreliable_table())
    publish("evidence/multitask.md", "growth", growth_table())


if __name__ == "__main__":
    main()
