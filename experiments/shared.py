"""What the experiments share: where the data is, and how results reach the docs."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import colgame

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
        sys.exit(f"{path} is missing. Set COLGAME_DATA as docs/evidence/data.md describes.")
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


def own_file() -> Path | None:
    """The ratings file that the user named on the command line, to use in place of ours."""
    return next((Path(word) for word in sys.argv[1:] if not word.startswith("-")), None)


def own_or_ml_1m():
    return colgame.read_ratings(own_file() or data_file(RATING_SETS["ML-1M"]))


def publish_unless_own(page: str, name: str, text: str) -> None:
    """The docs speak of our data, so results on the user's own are only printed."""
    if own_file():
        print(text, flush=True)
    else:
        publish(page, name, text)


def figure_path(name: str) -> Path:
    return Path(name) if own_file() else FIGURES / name
