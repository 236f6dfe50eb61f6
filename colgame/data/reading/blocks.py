"""Text in blocks of whole lines, so that a file is never in memory all at once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from colgame.common.errors import ColgameError

LONGEST_LINE = 4 * 2**20


@dataclass(frozen=True)
class TextBlock:
    """Lines joined by LF, with none after the last, and the number of the first."""

    text: str
    first_line: int

    def head(self, count: int) -> list[str]:
        return self.text.split("\n", count)[:count]

    def from_line(self, line: int) -> "TextBlock":
        return TextBlock(self.text.split("\n", line - self.first_line)[-1], line)


def blocks_of(texts: Iterable[str], place: str) -> Iterator[TextBlock]:
    """Cut a stream of text at line ends. Blank lines at its very end are left out."""
    pending, line = "", 1
    for text in texts:
        end = text.find("\n")
        if len(pending) + (len(text) if end < 0 else end) > LONGEST_LINE:
            raise ColgameError(
                f"{place}, line {line}: longer than {LONGEST_LINE // 2**20} MB, or followed by "
                "as many blank lines. Is it the right file? It needs one row on each line."
            )
        if len(pending) + len(text) < LONGEST_LINE // 2:
            pending += text
            continue
        whole = pending + text
        cut = whole.rstrip("\n").rfind("\n")
        pending = whole[cut + 1 :]
        if cut >= 0:
            yield TextBlock(whole[:cut], line)
            line += whole.count("\n", 0, cut + 1)
    if pending.strip():
        yield TextBlock(pending.rstrip("\n"), line)
