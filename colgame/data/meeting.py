"""Reading the parties' data so that it fits together: in one catalogue, on one scale."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.options import Numbers, number_list, pick
from colgame.data.checks.fit import agreements
from colgame.data.dataset import Dataset
from colgame.data.item_map import ItemMap, read_item_map, translate, with_items
from colgame.data.matching import by_party_column
from colgame.data.options import MeetingOptions, ReaderOptions
from colgame.data.read_ratings import read_ratings
from colgame.data.reading.canonical import only
from colgame.data.reading.wanted import ScaleEnds, parse_scale
from colgame.data.scale import scale_of


def read_together(sources: Sequence[Any], options: MeetingOptions) -> list[Dataset]:
    """One data set for each source; or for each party, where they must be told apart to meet."""
    reading, scales = pick(options, ReaderOptions), party_scales(options.get("scale"))
    asked = options.get("item_map")
    item_map = None if asked is None else read_item_map(asked, encoding=options.get("encoding"))
    if not scales:
        data = [read_ratings(source, **reading) for source in sources]
    elif len(sources) > 1:
        _count(flag("scale"), scales, len(sources))
        data = [_read_on(one, ends, reading) for one, ends in zip(sources, scales, strict=True)]
    else:
        whole = _read_on(sources[0], (min(map(min, scales)), max(map(max, scales))), reading)
        data = _apart([whole], f"{flag('scale')} with a scale for each party")
        _count(flag("scale"), scales, len(data))
        data = [_read_on(one, ends, {}) for one, ends in zip(data, scales, strict=True)]
    if (names := options.get("names")) is not None:
        data = _named(data, _read_names(names))
    if scales and data[0].feedback == "ratings":
        data = _on_one_scale(data, scales)
    return data if item_map is None else _in_one_catalogue(_apart(data, flag("item_map")), item_map)


def party_scales(scale: Any) -> list[ScaleEnds]:
    """Each party's worst and best rating, or nothing where ``scale`` is one for all."""
    if isinstance(scale, str):
        parts = scale.split(",") if scale.count(":") > 1 else []
    else:
        parts = list(scale) if isinstance(scale, Iterable) else []
    if len(parts) < 2 or not all(np.ndim(part) or ":" in str(part) for part in parts):
        return []
    return [_ends(part) for part in parts]


def _ends(scale: Numbers) -> ScaleEnds:
    ends = number_list(flag("scale"), scale, separator=":")
    low, high = parse_scale(":".join(f"{end:.15g}" for end in sorted(ends)))
    return (low, high) if ends[0] == low else (high, low)


def _read_on(source: Any, ends: ScaleEnds, reading: ReaderOptions) -> Dataset:
    return read_ratings(source, **reading | ReaderOptions(scale=sorted(ends)))


def _count(option: str, given: Sequence[object], parties: int) -> None:
    if len(given) != parties:
        raise ColgameError(
            f"{option}: {len(given)} were given for {parties} parties. Give one for each, in "
            "their order."
        )


def _apart(data: list[Dataset], option: str) -> list[Dataset]:
    if len(data) > 1:
        return data
    if data[0].parties is None:
        raise ColgameError(
            f"{option} needs each party's own data, but there is only {data[0].name}. Give a "
            "file for each party, or leave it out."
        )
    first, *others = (only(one, np.ones(len(one), bool)) for one in by_party_column(data[0]))
    return [first, *(replace(one, findings=()) for one in others)]


def _read_names(given: str | Iterable[str]) -> tuple[str, ...]:
    parts = given.split(",") if isinstance(given, str) else given
    names = tuple(str(part).strip() for part in parts) if isinstance(parts, Iterable) else ()
    if not names or not all(names) or len(set(names)) < len(names):
        raise ColgameError(
            f"{flag('names')}: cannot use {given!r}. Give different names, as in Us,Them."
        )
    return names


def _named(data: list[Dataset], names: tuple[str, ...]) -> list[Dataset]:
    if len(data) > 1:
        _count(flag("names"), names, len(data))
        return [replace(one, name=name) for one, name in zip(data, names, strict=True)]
    if data[0].parties is not None:
        _count(flag("names"), names, len(data[0].party_ids))
    return [replace(data[0], party_ids=names)]


def _on_one_scale(data: Sequence[Dataset], scales: Sequence[ScaleEnds]) -> list[Dataset]:
    """Each party's ratings stretched onto the first party's scale."""
    low, high = sorted(scales[0])
    converted = []
    for one, (worst, best) in zip(data, scales, strict=True):
        values, findings = one.values, one.findings
        if (worst, best) != (low, high):
            shares = (values.astype(float) - worst) / (best - worst)
            values = (low + (high - low) * shares.clip(0, 1)).astype(np.float32)
            message = (
                f"Its scale of {worst:g} to {best:g} was stretched onto {low:g} to {high:g}, on "
                "which errors are given. Mechanisms act on its own scale."
            )
            findings += (Finding("scale-converted", message),)
        own = scale_of(one.values, *one.scale)
        converted.append(
            replace(one, values=values, scale=(low, high), own_scale=own, findings=findings)
        )
    return converted


def _in_one_catalogue(data: Sequence[Dataset], item_map: ItemMap) -> list[Dataset]:
    """Every party's items under the first party's IDs."""
    width, (first, *others) = item_map.entries.width, data
    if width not in (2, len(data)):
        raise ColgameError(
            f"{item_map.name}: {flag('item_map')} has {width} columns of IDs for {len(data)} "
            "parties. Keep two, the first party's and the others', or one for each party."
        )
    mapped = []
    for column, one in enumerate(others, 1):
        readings = [(0, 1), (1, 0)] if width == 2 else [(0, column)]
        candidates = [_mapped(first, one, item_map, *columns) for columns in readings]
        if width < len(data):  # this party may well use the first one's IDs
            unmapped = Finding("item-map", f"Its item IDs fit better without {item_map.name}.")
            candidates.append(replace(one, findings=(*one.findings, unmapped)))
        mapped.append(_best_fit(first, candidates, item_map))
    return [first, *mapped]


def _mapped(first: Dataset, one: Dataset, item_map: ItemMap, target: int, source: int) -> Dataset:
    pairs = item_map.between(target, source)
    found = translate(pairs, one.item_ids, first.item_ids)
    # An item that the first party lacks may still be a third party's.
    ids = found.ids.fill_null(translate(pairs, one.item_ids, pairs.entries["target"]).ids)
    order = f"Column {source + 1} of {item_map.name} was read as its item IDs."
    note = found.finding(item_map.name, one.name)
    note = replace(note, message=f"{order} {note.message}")
    return with_items(replace(one, findings=(*one.findings, note)), ids)


def _best_fit(first: Dataset, candidates: Sequence[Dataset], item_map: ItemMap) -> Dataset:
    """The one on whose shared items the parties agree; failing that, with the most of them."""
    fits = [agreements([first, one], "users")[0, 1] for one in candidates]
    most = max(fit.shared for fit in fits)
    if not most:
        shown = [_examples(ids) for ids in (first.item_ids, *item_map.entries)]
        raise ColgameError(
            f"{item_map.name}: no entry joins an item of {first.name} ({shown[0]}) to one of "
            f"{candidates[0].name}; its columns begin {shown[1]} and {shown[2]}. IDs are compared "
            "as text, so check letter case and leading zeros."
        )
    ranks = [(fit.evidence, fit.shared) for fit in fits]
    return candidates[ranks.index(max(ranks))]


def _examples(ids: pl.Series) -> str:
    return ", ".join(map(repr, ids.drop_nulls().head(2)))
