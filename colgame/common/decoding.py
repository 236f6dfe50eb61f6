"""Bytes as text with LF line ends, whatever program and system wrote them."""

import codecs
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from colgame.common import progress
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, read_small_file

_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5"]
_HEAD = 2**16
_FIRST_CELLS = 512  # bytes, among which UTF-16 has a zero in some separator or line end
_WHOLE_CHARACTERS = re.compile(rb"(?s)(?:....)*...[\0-/]")  # a cut that is clean in all of them
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")
_LATIN = {0xDC00 + n: bytes([n]).decode("cp1252", "ignore") or chr(n) for n in range(128, 256)}
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")


def read_text(path: PathLike, *, limit: int, encoding: str | None = None) -> str:
    """The text of a file that is read whole."""
    return "".join(decode([read_small_file(path, limit=limit)], str(path), progress.note, encoding))


def decode(
    chunks: Iterable[bytes], place: str, note: Callable[[str], None], encoding: str | None = None
) -> Iterator[str]:
    """The text of each chunk. Unless ``encoding`` is given, a stray byte in UTF-8 is Latin-1."""
    rest = iter(chunks)
    first = next(rest, b"")
    name = _guess(first) if encoding is None else _known(encoding)
    if encoding is None and name in _OTHER_SCRIPTS:
        note(f"The text is not UTF-8, and was read as {name}. If names look wrong, use UTF-8.")
    errors = "surrogateescape" if encoding is None and name == "utf_8" else "strict"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(name)(errors), True)
    for chunk in chain([first], rest, [b""]):
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            raise ColgameError(
                f"{place}: cannot be read as {name} text ({getattr(error, 'reason', error)}). "
                "Name its encoding with --encoding, or save it again as UTF-8."
            ) from None
        if chunk is first and len(_CONTROL.findall(head := text[:_HEAD])) > 0.05 * len(head):
            raise ColgameError(
                f"{place}: binary data of an unknown kind. Export it as CSV or, if it is text, "
                "name its encoding with --encoding."
            )
        if not text.isascii():
            text = text.replace("\ufeff", "")
            text, strays = _STRAY_BYTES.subn(lambda run: run[0].translate(_LATIN), text)
            if strays:
                note("Bytes that are not UTF-8 were read as Latin-1 (Windows-1252).")
        yield text


def _guess(start: bytes) -> str:
    from charset_normalizer import from_bytes

    cut = len(start) > _HEAD and _WHOLE_CHARACTERS.match(start, 0, _HEAD)
    head = cut[0] if cut else start[:_HEAD]
    is_wide = b"\0" in head[:_FIRST_CELLS]
    guess = from_bytes(
        head if is_wide else _foreign(head),
        cp_isolation=_UNICODE if is_wide else _OTHER_SCRIPTS,
        threshold=math.inf if is_wide else 0.2,  # by the default, a table can be too unlike prose
    ).best()
    return guess.encoding if guess else "utf_8"


def _foreign(head: bytes) -> bytes:
    """The whole lines that are not ASCII; none unless bytes that are not UTF-8 fill words.

    Western accents stand alone, and the detector takes a few of them for Cyrillic or Chinese.
    """
    runs = re.findall(rb"[\x80-\xff]+", head)
    words = [run for run in runs if len(run) > 1]
    text = b" ".join(words).decode("utf-8", "surrogateescape")
    if sum(map(len, words)) <= len(runs) - len(words) or not _STRAY_BYTES.search(text):
        return b""
    return b"\n".join(line for line in head.splitlines()[:-1] if not line.isascii())


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise ColgameError(
            f"--encoding: {encoding!r} is not known. Try utf-8, utf-16, cp1252, cp1250 or "
            "shift_jis."
        ) from None
    return encoding
