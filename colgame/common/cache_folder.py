"""Where checkpoints are kept."""

import os
import re
from contextlib import suppress
from pathlib import Path

import platformdirs

from colgame.common.errors import ColgameError

_CHECKPOINT = re.compile(r"[0-9a-f]{32}/[0-9a-f]{32}\.json")


def cache_folder() -> Path:
    return Path(os.environ.get("COLGAME_CACHE") or platformdirs.user_cache_dir("colgame"))


def checkpoint_sizes() -> list[int]:
    sizes = []
    for path in _checkpoint_files():
        with suppress(FileNotFoundError):
            sizes.append(path.stat().st_size)
    return sizes


def clear_checkpoints() -> None:
    for path in _checkpoint_files():
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise ColgameError(
                f"{path}: cannot be deleted ({error.strerror}). Check the folder's permissions."
            ) from error
        with suppress(OSError):  # not empty yet
            path.parent.rmdir()


def _checkpoint_files() -> list[Path]:
    """The checkpoints, by their names: COLGAME_CACHE may be a folder that holds other files."""
    root = cache_folder()
    found = root.glob("*/*.json")
    return [path for path in found if _CHECKPOINT.fullmatch(path.relative_to(root).as_posix())]
