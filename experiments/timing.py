"""Timing whole commands, and naming the hardware."""

import os
import platform
import subprocess
import sys
import time
from pathlib import Path

from colgame.evaluation.executors import core_count
from colgame.recsys.lanes import native_lanes


def run_colgame(*arguments, environment=None):
    """Wall seconds and peak bytes of one command in a process of its own."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "colgame", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **(environment or {})},
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"colgame {' '.join(map(str, arguments))} failed.")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def hardware():
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    models = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    return (
        f"{models[0] if models else platform.processor()}, {core_count()} cores, "
        f"{native_lanes()} lanes, Python {platform.python_version()}"
    )
