"""Where checkpoints are kept."""

import os
import re
from pathlib import Path

import platformdirs

_CHECKPOINT = re.compile(r"[0-9a-f]{32}/[0-9a-f]{32}\.json")


def cache_folder() -> Path:
    return Path(os.environ.get("COLGAME_CACHE") or platformdirs.user_cache_dir("colgame"))


def checkpoint_files() -> list[Path]:
    """Only colgame's own files, since COLGAME_CACHE may name a folder that holds others."""
    root = cache_folder()
    found = root.glob("*/*.json")
    return [path for path in found if _CHECKPOINT.fullmatch(path.relative_to(root).as_posix())]
