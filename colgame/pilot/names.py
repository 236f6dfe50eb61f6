"""Whether a reader would take one site's name for another's."""

import re
import unicodedata

# Cyrillic and Greek letters that look Latin, of which a whole name can be made.
_TWINS = str.maketrans(
    "АВЕКМНОРСТУХІЈЅаеорсухіјѕһԁԛԝӏгпьΑΒΕΖΗΙΚΜΝΟΡΤΥΧαικνορυ",
    "ABEKMHOPCTYXIJSaeopcyxijshdqwlrnbABEZHIKMNOPTYXaikvopu",
    "\u115f\u1160\u02bc",  # letters that show as nothing, or as an apostrophe
)
_SAME_SHAPES = {"rn": "m", "vv": "w", "0": "o", "1": "l", "i": "l"}


def look_alike(first: str, second: str) -> bool:
    """Whatever their case, accents, spacing and punctuation, and a few foreign letters.

    >>> look_alike("Birch & Co", "B\\u0456rch-co."), look_alike("Shop 1", "Shop 2")
    (True, False)
    """
    one, other = _shape(first), _shape(second)
    if len(one) != len(other):
        return False
    unlike = [(a, b) for a, b in zip(one, other, strict=True) if a != b]
    return 2 * len(unlike) < max(1, len(one)) and all(a.isascii() != b.isascii() for a, b in unlike)


def slug(name: str) -> str:
    """The name, for use in a file's."""
    return re.sub(r"\W+", "-", name.lower()).strip("-")


def _shape(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).translate(_TWINS).casefold().translate(_TWINS)
    shape = "".join(filter(str.isalnum, plain))
    for written, seen in _SAME_SHAPES.items():
        shape = shape.replace(written, seen)
    return shape
