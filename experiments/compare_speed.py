"""``compare`` on ML-100K against an earlier release, one after the other on two cores.

python -m experiments.compare_speed RELEASE [FLAG...]

RELEASE is the folder that holds that release's ``colgame`` package. Flags go to both runs.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from experiments.shared import RATING_SETS, data_file, publish
from experiments.timing import hardware

ROOT = Path(__file__).parent.parent


def timed(package_folder, flags):
    """Wall seconds, and the CPU seconds of each process, the busiest first."""
    ratings, spent = data_file(RATING_SETS["ML-100K"]).resolve(), {}
    with tempfile.TemporaryDirectory() as empty:
        started = time.perf_counter()
        command = psutil.Popen(
            [sys.executable, "-m", "colgame", "compare", ratings, "--jobs", "2", *flags],
            cwd=empty,
            env=os.environ | {"PYTHONPATH": str(package_folder.resolve()), "COLGAME_CACHE": empty},
            stdout=subprocess.DEVNULL,
        )
        while command.poll() is None:
            with suppress(psutil.Error):  # a worker may end at any moment
                for process in (command, *command.children(recursive=True)):
                    spent[process.pid] = sum(process.cpu_times()[:2])
            time.sleep(0.2)
        wall = time.perf_counter() - started
    if command.returncode:
        sys.exit(f"compare failed in {package_folder}.")
    seconds = sorted(spent.values(), reverse=True)
    print(f"{package_folder}: {wall:.0f} s; CPU by process: {[round(one) for one in seconds]}")
    return wall, seconds


def main(release, *flags):
    (wall, seconds), (old_wall, old_seconds) = (timed(one, flags) for one in (ROOT, Path(release)))
    text = (
        f"The default run on ML-100K takes {wall:.0f} s, which is {wall / old_wall:.2f} of the "
        f"first release's time, and {sum(seconds):.0f} CPU seconds against {sum(old_seconds):.0f} "
        f"({hardware()})."
    )
    if flags:
        print(text)
    else:
        publish("compare.md", "speed", text)


if __name__ == "__main__":
    if sys.argv[1:]:
        main(*sys.argv[1:])
    else:
        print(__doc__)
