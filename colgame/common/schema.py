"""Checking JSON against a type, and saying in our own words which part breaks which rule.

A schema is a frozen dataclass whose fields msgspec can check. Unknown keys are ignored, and a
field with a default is optional. ``Meta(description=...)`` ends the sentence "must be ...".
"""

import dataclasses
from collections.abc import Iterator, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta

Finite = Annotated[float, Meta(gt=-1e300, lt=1e300, description="a finite number")]
Name = Annotated[str, Meta(pattern=r"\S", description="a name")]

_RULES = {str: "text", int: "a whole number", bool: "true or false", list: "a list"}
_LONGEST_SHOWN = 60
_ABSENT = object()


class Damage(Exception):
    """A part of a file that breaks a rule; the reader adds the file's name and the remedy."""

    def __init__(self, place: str, value: object, rule: str) -> None:
        shown = "absent or null" if value is None or value is _ABSENT else repr(value)
        cut = shown[:_LONGEST_SHOWN] + "..." * (len(shown) > _LONGEST_SHOWN)
        super().__init__(f"{place} is {cut}, but must be {rule}")


def one_for_each(thing: str, length: int | None = None) -> Meta:
    """The constraint on a list of that length, or of any but 0."""
    count = "" if length is None else f", {length} in all"
    rule = f"a list with one entry for each {thing}{count}"
    return Meta(min_length=length or 1, max_length=length, description=rule)


def nested(axes: Mapping[str, int | None], entry: Any) -> Any:
    """The type of lists within lists, for sizes that only the file itself tells."""
    for thing, length in reversed(list(axes.items())):
        entry = Annotated[list[entry], one_for_each(thing, length)]
    return entry


def checked(value: Any, schema: Any, place: str = "") -> Any:
    """``value`` as an instance of ``schema``.

    >>> checked([[1, 2], [3, "x"]], nested({"repeat": None, "party": 2}, Finite), "alone")
    Traceback (most recent call last):
    colgame.common.schema.Damage: alone[1][1] is 'x', but must be a finite number
    """
    try:
        return msgspec.convert(value, schema)
    except (msgspec.ValidationError, UnicodeEncodeError):  # the latter: a lone surrogate in a key
        pass
    # msgspec names neither the value nor our rule, so descend to the part that it refuses.
    bare, rule = _bare(schema)
    for part, part_schema, part_place in _parts(value, bare, place):
        checked(part, part_schema, part_place)
    raise Damage(place, value, rule)


def _bare(schema: Any) -> tuple[Any, str]:
    """The type without its constraints and without "or None", and its rule in words."""
    origin, arguments = get_origin(schema), get_args(schema)
    if origin is Annotated:
        bare, rule = _bare(arguments[0])
        return bare, arguments[-1].description or rule
    if origin in (Union, UnionType):
        [only] = set(arguments) - {NoneType}
        return _bare(only)
    if origin is Literal:
        return schema, " or ".join(f'"{choice}"' for choice in arguments)
    return schema, _RULES.get(origin or schema, "an object")


def _parts(value: Any, bare: Any, place: str) -> Iterator[tuple[Any, Any, str]]:
    if isinstance(value, list) and get_origin(bare) is list:
        yield from ((one, get_args(bare)[0], f"{place}[{n}]") for n, one in enumerate(value))
    elif isinstance(value, dict) and get_origin(bare) is dict:
        yield from ((one, get_args(bare)[1], f"{place}.{key}") for key, one in value.items())
    elif isinstance(value, dict) and dataclasses.is_dataclass(bare):
        hints = get_type_hints(bare, include_extras=True)
        for field in dataclasses.fields(bare):
            key, required = field.name, field.default is field.default_factory
            if required or key in value:
                yield value.get(key, _ABSENT), hints[key], f"{place}.{key}" if place else f'"{key}"'
