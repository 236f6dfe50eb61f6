"""Telling colgame's own results, which a later run may replace, from everything else."""

import mmap
import re
from collections.abc import Collection
from pathlib import Path

# What can be worked out again. A file of any other ``kind`` is as precious as data.
_RESULTS = (
    *("coalitions", "comparison", "curves", "inspection", "interactions", "multitask"),
    *("nash", "plan", "plot", "solution", "vertical"),
)
_STORED = re.compile(rb'\s*\{\s*"format":\s*\d+,\s*"kind":\s*"([\w-]+)"')
_OTHER_OUTPUT = (
    rb"(?s)\s*<!doctype html>.*<footer>Made by colgame ",
    rb"user,rank,item,score\n|PAR1(?s:.*)colgame-recommendations(?s:.{,4096})PAR1\Z",
    rb'NFG 1 R "Collaborative learning game" ',
    rb"curves(\n|,level_1,level_2,(party|epsilon|partner_size)|,privacy_weight)",  # plot's CSV
    rb"(?s)\x89PNG.{,64}Software\0Matplotlib.{,128}pHYs\0\0\x13\xfe",  # at our 130 dots per inch
)


def is_own(path: Path, kinds: Collection[str] = ()) -> bool:
    """Whether ``path`` is a result that some release of colgame wrote, or JSON of ``kinds``."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if stored := _STORED.match(data[:256]):
                return stored[1].decode() in (*_RESULTS, *kinds)
            return any(re.match(pattern, data) for pattern in _OTHER_OUTPUT)
    except (OSError, ValueError):  # unreadable or empty
        return False
