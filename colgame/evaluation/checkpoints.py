"""Finished work on disk, so that no run computes it twice.

A run's folder is named by a hash of its data, settings and code. Each task adds one JSON file,
written atomically and named by a hash of its content. So damage shows, and two runs at once can
only write the same bytes to the same name. The files hold errors and settings, never the data.
"""

import hashlib
import json
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from colgame.common import progress
from colgame.common.cache_folder import cache_folder
from colgame.common.errors import ColgameError
from colgame.common.files import write_atomically
from colgame.common.version import VERSION
from colgame.evaluation.fingerprint import fingerprint

FORMAT = 1


@cache
def code_version() -> str:
    """Installs from git share a version number, so all of the source is hashed too."""
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scipy"))
    return f"colgame {VERSION} ({digest.hexdigest()[:12]}) with {libraries}"


class Checkpoints:
    """The values of one run by key. With ``identity`` None they stay in memory."""

    def __init__(self, identity: dict[str, Any] | None) -> None:
        self.values: dict[str, Any] = {}
        self._folder = None
        if identity is not None:
            key = json.dumps([code_version(), identity], sort_keys=True)
            self._folder = cache_folder() / _digest(key.encode())
            with suppress(OSError):
                for path in self._folder.glob("*.json"):
                    self.values |= read_checkpoint(path)

    def add(self, values: dict[str, Any], *, lasting: bool = True) -> None:
        self.values |= values
        if self._folder is None or not lasting:
            return
        content = json.dumps({"format": FORMAT, "kind": "checkpoint", "values": values}).encode()
        path = self._folder / f"{_digest(content)}.json"
        try:
            write_atomically(path, content)
        except ColgameError as error:
            reason = getattr(error.__cause__, "strerror", "no reason given")
            progress.note(
                f"Going on without checkpoints: {cache_folder()} cannot be written ({reason}). "
                "Free some space, or set COLGAME_CACHE to another folder."
            )
            self._folder = None


def identity_of(*inputs: Any, neural: bool = False) -> dict[str, Any]:
    """For work on tables. ``inputs`` are all that decides it, other than what its keys name."""
    libraries = ("polars", "scikit-learn", *(("torch", "opacus") if neural else ()))
    return {"inputs": fingerprint(*inputs), "with": list(map(version, libraries))}


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Nothing, for a file that is damaged or of another format: its work is done again."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        content = path.read_bytes()
        if _digest(content) == path.stem and (stored := json.loads(content))["format"] == FORMAT:
            return dict(stored["values"])
    return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
