"""The default ``plan`` as a whole command, against an earlier release in the same run.

    python -m experiments.commands [FOLDER_OF_THE_RELEASE] [--rounds N]

Without a folder the release is taken from git. The two take turns, so that a slow spell of the
machine hits both alike. Wall times mean something only on an idle machine.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import colgame
from experiments.shared import RATING_SETS, data_file, markdown_table, publish
from experiments.timing import ROOT, Cost, hardware, run_colgame

RELEASE = "ab0e0ad"


def from_git(scratch):
    archive = scratch / "release.zip"
    subprocess.run(["git", "archive", "--output", archive, RELEASE], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, scratch / "unpacked")
    return scratch / "unpacked"


def plan_cost(code, path, folder, *, resumed=False):
    """``folder`` gets the plan and its checkpoints. Compiled code is kept beside it."""
    if not resumed:
        shutil.rmtree(folder, ignore_errors=True)
    environment = {
        "PYTHONPATH": str(code),
        "COLGAME_CACHE": str(folder / "checkpoints"),
        "NUMBA_CACHE_DIR": f"{folder}-compiled",
    }
    cost = run_colgame("plan", path, "--out", folder / "plan", environment=environment)
    print(path.name, folder.name, cost, flush=True)
    return cost


def largest_change(ours, theirs):
    """In the mean gain of any cell that the release measures."""
    changes = []
    for listed in json.loads((theirs / "plan.json").read_text("utf-8"))["arrangements"]:
        new, old = (colgame.load_curves(one / listed["curves_file"]) for one in (ours, theirs))
        changes.append(np.abs(new.gains - old.gains).max())
    return max(changes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", nargs="?", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    files = {name: data_file(RATING_SETS[name]) for name in ("ML-100K", "ML-1M")}
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        ours, theirs = scratch / "now", scratch / "release"
        codes = {ours: ROOT, theirs: (asked.release or from_git(scratch)).resolve() / "src"}
        if not (codes[theirs] / "colgame").is_dir():
            parser.error(f"{codes[theirs]} holds no colgame.")
        cold, _ = (plan_cost(code, files["ML-100K"], folder) for folder, code in codes.items())
        costs, changes = {}, []
        for name, path in files.items():
            rounds = [
                [plan_cost(code, path, folder) for folder, code in codes.items()]
                for _ in range(asked.rounds)
            ]
            costs[name] = [Cost(*one) for one in np.median(rounds, axis=0)]
            changes.append(largest_change(ours / "plan", theirs / "plan"))
        resumed = plan_cost(ROOT, files["ML-1M"], ours, resumed=True)
    rows = [
        [
            name,
            f"{new.cpu_seconds:.0f}",
            f"{old.cpu_seconds:.0f}",
            f"{new.cpu_seconds / old.cpu_seconds:.2f}",
        ]
        for name, (new, old) in costs.items()
    ]
    for name, (new, old) in costs.items():
        print(f"{name}: {new.wall_seconds:.1f} s of wall time, against {old.wall_seconds:.1f} s")
    publish(
        "performance.md",
        "commands",
        f"{markdown_table(['Data', 'Now', f'Release `{RELEASE}`', 'Ratio'], rows)}\n\n"
        f"No gain differs by more than {100 * max(changes):.3f} points. The first run also "
        f"compiles for {cold.cpu_seconds - costs['ML-100K'][0].cpu_seconds:.0f} s. From "
        f"checkpoints, ML-1M takes {resumed.cpu_seconds:.0f} s. Hardware: {hardware()}.",
    )


if __name__ == "__main__":
    main()
