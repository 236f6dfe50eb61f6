"""What the experiments share: where the data is, and how results reach the docs."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
FIGURES = DOCS / "figures"

RATING_SETS = {
    "ML-100K": "ml-100k/u.data",
    "ML-1M": "ml-1m/ratings.csv.gz",
    "ML-latest-small": "ml-latest-small/ratings.csv",
    "MovieTweetings": "movietweetings/ratings.dat",
    "Jester": "jester5k/ratings.csv.gz",
}


def data_file(name: str) -> Path:
    path = Path(os.environ.get("COLGAME_DATA", "data")) / name
    if not path.exists():
        sys.exit(f"{path} is missing. Set COLGAME_DATA as docs/reproduction.md describes.")
    return path


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(str(cell) for cell in line)} |" for line in lines)


def publish(page: str, name: str, text: str) -> None:
    """Print ``text`` and put it between ``<!-- name -->`` and ``<!-- /name -->`` in a doc."""
    print(text, flush=True)
    path = DOCS / page
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    slot = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    content, found = slot.subn(lambda _: f"{start}\n{text}\n{end}", path.read_text("utf-8"))
    if not found:
        sys.exit(f"{path} has no slot {start}.")
    path.write_text(content, "utf-8")
