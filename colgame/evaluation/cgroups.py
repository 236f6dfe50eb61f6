"""The limits that a container, Slurm or systemd puts on this process, through Linux's cgroups.

Groups nest and each one's limit binds, so all are read, from the process's own up to the root.
"""

import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_MEMBERSHIP = Path("/proc/self/cgroup")
_MOUNT = Path("/sys/fs/cgroup")
_HELD = ("anon", "shmem", "total_rss", "total_shmem")  # unlike cached files, which give way


def core_quota() -> float:
    """How many cores' worth of time the process may use; infinite if no group says."""
    cores = math.inf
    for group in _groups("cpu"):
        match _words(group, "cpu.max") or _words(group, "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period] if quota.isdigit():
                cores = min(cores, int(quota) / int(period))
    return cores


def memory_left(own_bytes: int) -> float:
    """The bytes that the tightest group has left, beside what all its processes hold."""
    left = math.inf
    for group in _groups("memory"):
        match _words(group, "memory.max", "memory.limit_in_bytes"):
            case [limit] if limit.isdigit():
                usage = _words(group, "memory.stat")
                held = sum(int(usage[usage.index(key) + 1]) for key in _HELD if key in usage)
                left = min(left, int(limit) - max(held, own_bytes))
    return max(left, 0)


def _groups(controller: str) -> Iterator[Path]:
    """Version 2 has one tree, and version 1 a tree for each controller."""
    for line in _text(_MEMBERSHIP).splitlines() or ["0::/", f"1:{controller}:/"]:
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = PurePosixPath(path).relative_to("/")
            tree = _MOUNT / controller if controllers else _MOUNT
            yield from (tree / group for group in (own, *own.parents))


def _words(group: Path, *files: str) -> list[str]:
    return [word for name in files for word in _text(group / name).split()]


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:
        return ""
