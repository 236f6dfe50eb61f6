"""JSON lines, and a JSON list of objects."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import polars as pl

from colgame.common.cells import COMMENT_MARKS
from colgame.common.errors import ColgameError
from colgame.data.reading.blocks import TextBlock
from colgame.data.reading.sheet import LINE, Notes, Sheet, column_names, new_sheet, numbered, quoted

_COMMENT = "(?:#|//|```).*"
JSON_LINES = re.compile(rf"""({_COMMENT}\n)*\s*\{{\s*["']""")
JSON_LIST = re.compile(rf'({_COMMENT}\n)*\s*\[\s*\{{\s*"')

Records = list[tuple[int, dict[str, Any]]]


def json_lines_sheet(
    first: TextBlock, rest: Iterator[TextBlock], place: str, notes: Notes
) -> Sheet:
    """The columns are the keys that occur in the first block."""
    records = _records(first, place)
    keys = _keys(records)
    batches = chain([_batch(records, keys)], (_parse(block, keys, place) for block in rest))
    return new_sheet(batches, place=place, form="JSON lines", notes=notes)


def json_list_sheet(first: TextBlock, rest: Iterator[TextBlock], place: str, notes: Notes) -> Sheet:
    text = "\n".join(block.text for block in chain([first], rest))
    content = _load(re.sub(f"(?m)^{_COMMENT}", "", text), 1, place)
    records = [(n, _record(item, f"{place}, object {n}")) for n, item in enumerate(content, 1)]
    batch = _batch(records, _keys(records))
    return new_sheet([batch], place=place, form="JSON", notes=notes, unit="object")


def _parse(block: TextBlock, keys: list[str], place: str) -> pl.DataFrame:
    try:
        frame = pl.read_ndjson(block.text.encode(), schema=dict.fromkeys(keys, pl.String))
    except pl.exceptions.PolarsError:
        frame = pl.DataFrame()
    if frame.height != block.text.count("\n") + 1:
        return _batch(_records(block, place), keys)
    frame.columns = column_names(keys)
    return numbered(frame, block.first_line)


def _records(block: TextBlock, place: str) -> Records:
    return [
        (line, _record(_load(text, line, place), f"{place}, line {line}"))
        for line, text in enumerate(block.text.split("\n"), block.first_line)
        if text.strip() and not text.startswith(COMMENT_MARKS)
    ]


def _load(text: str, first_line: int, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        offset = getattr(error, "lineno", 1) - 1
        line = text.split("\n")[offset]
        raise ColgameError(
            f"{place}, line {first_line + offset}: {quoted(line)} is not valid JSON "
            f"({getattr(error, 'msg', 'too large')}). Write one whole object on each line, or "
            "one list of objects, with no comma after the last."
        ) from None


def _record(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ColgameError(f"{place}: {quoted(value)} is not a JSON object. Mend or remove it.")
    return value


def _keys(records: Records) -> list[str]:
    return list(dict.fromkeys(key for _, record in records for key in record))


def _batch(records: Records, keys: list[str]) -> pl.DataFrame:
    columns = [
        pl.Series(name, texts_of(record.get(key) for _, record in records), pl.String)
        for key, name in zip(keys, column_names(keys), strict=True)
    ]
    return pl.DataFrame([*columns, pl.Series(LINE, [line for line, _ in records], pl.Int64)])


def texts_of(values: Iterable[object]) -> list[str | None]:
    """Values as polars spells them, so that it does not matter which of the two read a block."""
    return [
        None if value is None
        # Half of an emoji, which JSON can spell, cannot be held as UTF-8.
        else value.encode(errors="replace").decode() if isinstance(value, str)
        else json.dumps(value, default=str).removesuffix(".0")
        for value in values
    ]  # fmt: skip
