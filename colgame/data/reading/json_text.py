"""JSON lines, and a JSON list of objects."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

import polars as pl

from colgame.data.reading.blocks import TextBlock
from colgame.data.reading.sheet import LINE, Sheet, Source, column_names, numbered, quoted

_COMMENT = "(?:#|//|```).*"
JSON_LINES = re.compile(rf"""({_COMMENT}\n)*\s*\{{\s*["']""")
JSON_LIST = re.compile(rf'({_COMMENT}\n)*\s*\[\s*\{{\s*"')

Record = dict[str, Any]


def json_lines_sheet(first: TextBlock, rest: Iterator[TextBlock], source: Source) -> Sheet:
    """The columns are the keys that occur in the first block."""
    keys = _keys(_records(first, source).values())

    def parsed(block: TextBlock) -> pl.DataFrame:
        with suppress(pl.exceptions.PolarsError):
            schema = dict.fromkeys(keys.values(), pl.String)
            frame = pl.read_ndjson(block.text.encode(), schema=schema)
            if block is not first and frame.height == block.text.count("\n") + 1:
                return numbered(pl.DataFrame(dict(zip(keys, frame, strict=True))), block.first_line)
        records = _records(block, source)
        lines = pl.Series(LINE, list(records), pl.Int64)
        return frame_of(records.values(), keys).with_columns(lines)

    return source.sheet(map(parsed, chain([first], rest)), "JSON lines")


def json_list_sheet(first: TextBlock, rest: Iterator[TextBlock], source: Source) -> Sheet:
    text = "\n".join(block.text for block in chain([first], rest))
    records = _load(re.sub(f"(?m)^{_COMMENT}", "", text), 1, source)
    return source.sheet([numbered(frame_of(records, _keys(records)), 1)], "JSON", "object")


def _records(block: TextBlock, source: Source) -> dict[int, Record]:
    lines = enumerate(block.text.split("\n"), block.first_line)
    kept = ((line, text) for line, text in lines if not re.fullmatch(rf"\s*|{_COMMENT}", text))
    return {line: _load(text, line, source, is_list=False)[0] for line, text in kept}


def _load(text: str, first_line: int, source: Source, *, is_list: bool = True) -> list[Record]:
    try:
        records = json.loads(text) if is_list else [json.loads(text)]
        if all(isinstance(one, dict) for one in records):
            return records
        offset, problem = 0, "not all objects"
    except (ValueError, RecursionError) as error:
        offset, problem = getattr(error, "lineno", 1) - 1, getattr(error, "msg", "too large")
    shown = quoted(text.split("\n")[offset])
    raise source.error(
        f"{shown} is not valid JSON ({problem}). Write one whole object on each line, or one list "
        "of objects, with no comma after the last.",
        first_line + offset,
    )


def _keys(records: Collection[Record]) -> dict[str, str]:
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    return dict(zip(column_names(keys), keys, strict=True))


def frame_of(records: Collection[Record], keys: Mapping[str, str]) -> pl.DataFrame:
    """A column of text for each key, under the name that ``keys`` gives it."""
    columns = {name: [_text(one.get(key)) for one in records] for name, key in keys.items()}
    return pl.DataFrame(columns, schema=dict.fromkeys(keys, pl.String))


def _text(value: object) -> str | None:
    """As polars spells it, so that it does not matter which of the two read a block."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can spell half of an emoji
    return None if value is None else json.dumps(value, default=str).removesuffix(".0")
