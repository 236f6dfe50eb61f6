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
from experiments.timing import RELEASE, ROOT, hardware, release_in

USERS, ITEMS = 480_189, 17_770  # as in the Netflix Prize
TIME_FORMS = {
    "2023-10-31 14:05:09": "%F %T",
    "10/31/2023 14:05": "%m/%d/%Y %H:%M",
    "31-Oct-2023 14:05:09": "%d-%b-%Y %T",
}

# Run in a process of its own, so that the peak is the reader's. VmHWM is Linux's, in kB.
PROBE = """
import json, re, sys, time
from colgame.data.read_ratings import read_ratings
start = time.process_time()
ratings = read_ratings(sys.argv[1], encoding=sys.argv[2] or None)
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


def probed(path: Path, code: Path = ROOT, encoding: str = "") -> list[float]:
    return json.loads(
        subprocess.check_output([sys.executable, "-c", PROBE, path, encoding], cwd=code)
    )


def measured(name: str, path: Path) -> list[str]:
    count, seconds, peak = probed(path.resolve())
    return [name, f"{count:,}", f"{seconds:.1f} s", f"{peak / 1e9:.2f} GB"]


def against_release(folder: Path) -> str:
    """The least of three turns each. The release is told the encoding, to need no other library."""
    draw = stream(0, "reading", "log").integers
    times = pl.from_epoch(pl.Series(1_672_531_200 + draw(365 * 86_400, size=10**6)))
    log = pl.DataFrame({"customer": draw(50_000, size=10**6), "item": draw(5000, size=10**6)})
    codes, path, rows = [[release_in(folder), "utf-8"], [ROOT]], folder / "log.csv", []
    for name, form in TIME_FORMS.items():
        log.with_columns(date=times.dt.strftime(form)).write_csv(path)
        turns = [[probed(path, *code)[1] for code in codes] for _ in range(3)]
        old, new = np.min(turns, axis=0)
        rows.append([f"`{name}`", f"{old:.2f} s", f"{new:.2f} s", f"{new / old:.2f}"])
    table = markdown_table(["Times", f"Release `{RELEASE}`", "Now", "Ratio"], rows)
    return f"{table}\n\nHardware: {hardware()}."


def main() -> None:
    rows = [measured("ML-1M, gzip", data_file("ml-1m/ratings.csv.gz"))]
    with tempfile.TemporaryDirectory() as folder:
        publish("evidence/reading.md", "against-release", against_release(Path(folder)))
        for millions in map(int, sys.argv[1:] or ["10"]):
            path = Path(folder) / "ratings.csv"
            write_random_ratings(path, millions)
            rows.append(measured(f"{millions} million random rows with times, CSV", path))
    header = ["File", "Ratings kept", "CPU time", "Peak memory"]
    publish("evidence/reading.md", "reading", markdown_table(header, rows))


if __name__ == "__main__":
    main()
