"""What the solver costs, and where its search for mixed equilibria stops.

python -m experiments.solver_speed
"""

import os
import platform
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil

from colgame.common.streams import stream
from colgame.game.normal_form.equilibria import equilibria
from colgame.game.normal_form.table import NormalForm
from colgame.game.solve import solve
from colgame.game.sweep import sweep
from experiments.planted import bowl, curves_of, noisy
from experiments.shared import markdown_table, publish

LEVELS = (np.linspace(0, 0.9, 11),) * 2
RUNS = 5


def cpu_time() -> float:
    spent = psutil.Process().cpu_times()
    return time.process_time() + spent.children_user + spent.children_system


def cost(work) -> str:
    times = []
    for _ in range(RUNS):
        start = cpu_time()
        work()
        times.append(cpu_time() - start)
    return f"{1000 * median(times):,.0f} ms"


def search(size: int) -> tuple[str, str]:
    random, complete = stream(0, "speed", size), []

    def work():
        payoffs = random.integers(10**9, size=(2, size, size)).astype(object) * Fraction(1)
        complete.append(equilibria(NormalForm("", ("1", "2"), ((), ()), payoffs))[1])

    spent = cost(work)
    return f"`nash`, random {size} x {size} games ({sum(complete)} of {RUNS} complete)", spent


def main() -> None:
    curves = curves_of(noisy(bowl(LEVELS), stream(0, "speed")), LEVELS)
    solving = partial(solve, curves, privacy_weight=0.5)
    solution = solving()
    weights = np.linspace(0, 2, 100)
    mapping = partial(sweep, solution.negotiation, weights[:, None], weights)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "colgame", "solve", curves.save(Path(folder, "c.json"))]
        whole_command = cost(partial(subprocess.run, command, check=True, capture_output=True))
    rows = [
        ("`colgame solve`, from start to exit", whole_command),
        ("`solve`, with resampling", cost(solving)),
        ("`solve(mixed=True)`", cost(partial(solving, mixed=True))),
        ("`solve(smooth=True)`", cost(partial(solving, smooth=True))),
        ("a 100 x 100 map of weights", cost(mapping)),
        *(search(size) for size in (8, 12, 14, 16, 100)),
    ]
    note = (
        f"CPU time, the median of {RUNS} runs; curves of 11 x 11 levels and 5 repeats; "
        f"{platform.machine()} {platform.system()} with {os.cpu_count()} cores."
    )
    publish(
        "evidence/performance.md", "speed", f"{markdown_table(['work', 'time'], rows)}\n\n{note}"
    )


if __name__ == "__main__":
    main()
