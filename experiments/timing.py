"""Timing whole commands, and naming the hardware."""

import os
import platform
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from colgame.evaluation.executors import core_count
from colgame.recsys.lanes import native_lanes

ROOT = Path(__file__).parent.parent
RELEASE = "d4a652d"


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int


def run_colgame(*arguments, environment=None):
    """The ``Cost`` of one command in a process of its own. PYTHONPATH decides whose code runs."""
    installed = {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}  # pip leaves bytecode
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "colgame", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **installed, **(environment or {})},
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"colgame {' '.join(map(str, arguments))} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def release_in(scratch):
    archive = scratch / "release.zip"
    subprocess.run(["git", "archive", "--output", archive, RELEASE], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, scratch / "release")
    return scratch / "release"


def timed(work, *arguments):
    """The result, and its CPU seconds."""
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def hardware():
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    models = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    return (
        f"{models[0] if models else platform.processor()}, {core_count()} cores, "
        f"{native_lanes()} lanes, Python {platform.python_version()}"
    )
