"""Bytes as text with LF line ends, whatever program and system wrote them."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from colgame.common.errors import ColgameError

_HEAD = 2**16
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5"]
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")


def decode(chunks: Iterable[bytes], place: str, note: Callable[[str], None]) -> Iterator[str]:
    """The text of each chunk. A byte that is not UTF-8 is read as Latin-1, wherever it stands."""
    rest = iter(chunks)
    first = next(rest, b"")
    encoding = _encoding_of(first[:_HEAD])
    if not encoding.startswith("utf"):
        note(f"The text is not UTF-8, and was read as {encoding}. If names look wrong, use UTF-8.")
    errors = "surrogateescape" if encoding == "utf-8" else "strict"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), True)
    for chunk in chain([first], rest, [b""]):
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError:
            raise ColgameError(
                f"{place}: starts as {encoding} text but is damaged. Save it again as UTF-8."
            ) from None
        if chunk is first:
            _refuse_binary(text[:_HEAD], place)
        if not text.isascii():
            text, strays = _STRAY_BYTE.subn(_as_latin, text.replace("\ufeff", ""))
            if strays:
                note("Bytes that are not UTF-8 were read as Latin-1 (Windows-1252).")
        yield text


def _encoding_of(head: bytes) -> str:
    for marks, encoding in _MARKS:
        if head.startswith(marks):
            return encoding
    for high_bytes, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
        if len(head) / 4 < high_bytes.count(0) > 0.9 * head.count(0):
            return encoding
    return _other_script(head) or "utf-8"


def _other_script(head: bytes) -> str | None:
    """Western accents stand alone among ASCII letters; other scripts fill whole words."""
    if not _STRAY_BYTE.search(codecs.utf_8_decode(head, "surrogateescape", False)[0]):
        return None
    words = re.findall(rb"[\x80-\xff]{2,}", head)
    if 2 * sum(map(len, words)) <= len(re.findall(rb"[\x80-\xff]", head)):
        return None
    if not any(_STRAY_BYTE.search(word.decode("utf-8", "surrogateescape")) for word in words):
        return None
    from charset_normalizer import from_bytes

    lines = b"\n".join(line for line in head.splitlines()[:-1] if not line.isascii())
    guess = from_bytes(lines, cp_isolation=_OTHER_SCRIPTS).best()
    return guess.encoding if guess else None


def _as_latin(stray: re.Match[str]) -> str:
    byte = ord(stray[0]) - 0xDC00
    return bytes([byte]).decode("cp1252", "ignore") or chr(byte)


def _refuse_binary(head: str, place: str) -> None:
    if len(_CONTROL.findall(head)) > 0.05 * len(head):
        raise ColgameError(f"{place}: binary data of an unknown kind. Export it as CSV.")
