"""Time and memory of reading ratings: python -m experiments.reading [MILLIONS...]"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from colgame.common.streams import stream
from experiments.shared import data_file, markdown_table, publish

USERS, ITEMS = 480_189, 17_770  # as in the Netflix Prize

# Run in a process of its own, so that the peak is the reader's. VmHWM is Linux's, in kB.
PROBE = """
import json, re, sys, time
from colgame.data.read_ratings import read_ratings
start = time.process_time()
ratings = read_ratings(sys.argv[1])
seconds = time.process_time() - start
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([len(ratings), seconds, peak * 1024]))
"""


def write_random_ratings(path: Path, millions: int) -> None:
    """Uniform and unsorted, with some repeated pairs: the hardest order to sort."""
    with path.open("wb") as file:
        for part in range(millions):
            limits = {"user": USERS, "item": ITEMS, "rating": 5, "timestamp": 10**9}
            draw = stream(0, "reading", part).integers
            columns = {
                name: draw(limit, size=10**6, dtype=np.int32) + 1 for name, limit in limits.items()
            }
            pl.DataFrame(columns).write_csv(file, include_header=not part)


def measured(name: str, path: Path) -> list[str]:
    count, seconds, peak = json.loads(subprocess.check_output([sys.executable, "-c", PROBE, path]))
    return [name, f"{count:,}", f"{seconds:.1f} s", f"{peak / 1e9:.2f} GB"]


def main() -> None:
    rows = [measured("ML-1M, gzip", data_file("ml-1m/ratings.csv.gz"))]
    with tempfile.TemporaryDirectory() as folder:
        for millions in map(int, sys.argv[1:] or ["10"]):
            path = Path(folder) / "ratings.csv"
            write_random_ratings(path, millions)
            rows.append(measured(f"{millions} million random rows with times, CSV", path))
    header = ["File", "Ratings kept", "CPU time", "Peak memory"]
    publish("files.md", "reading", markdown_table(header, rows))


if __name__ == "__main__":
    main()
