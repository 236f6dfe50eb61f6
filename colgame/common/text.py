"""Text from users' files: decoded with LF line ends, and made safe for a terminal."""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from colgame.common import progress
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, read_small_file
from colgame.common.findings import Finding
from colgame.common.flags import flag

# With any other code page among them, an accented name amid numbers often passes for that one.
_CANDIDATES = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252"


def read_text(path: PathLike, *, limit: int, encoding: str | None = None) -> str:
    """The text of a file that is read whole."""
    data = read_small_file(path, limit=limit)
    return "".join(decode([data], str(path), lambda found: progress.note(found.text), encoding))


def decode(
    chunks: Iterable[bytes],
    place: str,
    note: Callable[[Finding], None],
    encoding: str | None = None,
) -> Iterator[str]:
    """The text of each chunk, in ``encoding`` or else in the one that the first chunk shows."""
    rest = iter(chunks)
    first = next(rest, b"")
    remedy = (
        f"save the file as UTF-8, or name its encoding with {flag('encoding')}: cp1252 (Western), "
        "cp1250 (Central European), cp1251 (Cyrillic), cp932 (Shift-JIS) or another"
    )
    name = _detected(first, place) if encoding is None else _known(encoding)
    if encoding is None and not name.startswith("utf"):
        message = "The encoding is not Unicode, and was taken as Western (Windows-1252)."
        note(Finding("encoding", message, remedy=f"If letters look wrong, {remedy}."))
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(name)(), translate=True)
    for chunk in chain([first], rest, [b""]):
        try:
            yield decoder.decode(chunk, final=not chunk).replace("\ufeff", "")
        except UnicodeError as error:
            problem = f"cannot be read as {name} text ({getattr(error, 'reason', error)})"
            raise ColgameError(f"{place}: {problem}. To go on, {remedy}.") from None


def printable(text: str) -> str:
    """The text with its control characters, other than newlines, spelled out."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def _detected(start: bytes, place: str) -> str:
    import chardet

    name = chardet.detect(
        start, max_bytes=2**22, include_encodings=_CANDIDATES.split(), compat_names=False
    )["encoding"]
    if name is None:
        raise ColgameError(
            f"{place}: binary data of an unknown kind. Export it as CSV or, if it is text, name "
            f"its encoding with {flag('encoding')}."
        )
    return "utf-8" if name == "ascii" else name


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise ColgameError(
            f"{flag('encoding')}: {encoding!r} is not known. Try utf-8, utf-16, cp1252, cp1250 or "
            "shift_jis."
        ) from None
    return encoding
