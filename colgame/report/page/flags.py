"""A page's readers run no commands, so what it shows them names no flags."""

import re
from dataclasses import replace
from itertools import takewhile

from colgame.report.blocks import Block, Bullets, Caution, Command, Grid

_FLAG = re.compile(r"(?<![\w-])--([a-z][a-z-]+)")
_HINT = re.compile(r" \((see )?--[a-z][^()]*\)| Change that with --[^.]*\.")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?]) (?=[A-Z-])")


def names_a_flag(text: str) -> bool:
    return _FLAG.search(text) is not None


def in_words(text: str) -> str:
    """
    >>> in_words("It assumes --item-overlap 1. Measure 9 times (--repeats 9).")
    'It assumes item overlap 1. Measure 9 times.'
    >>> in_words("Half are shared. Change that with --overlap and --skew.")
    'Half are shared.'
    """
    return _FLAG.sub(lambda flag: flag[1].replace("-", " "), _HINT.sub("", text))


def without_remedy(text: str) -> str:
    """A warning gives the fault first, and then what to type.

    >>> without_remedy("The scales differ. Is one reversed? Give --scale. Or ask.")
    'The scales differ. Is one reversed?'
    """
    first, *others = _BETWEEN_SENTENCES.split(_HINT.sub("", text))
    return " ".join([in_words(first), *takewhile(_is_for_readers, others)])


def _is_for_readers(sentence: str) -> bool:
    return not names_a_flag(sentence) and "colgame plan" not in sentence


def for_readers(block: Block) -> Block:
    match block:
        case Command():
            return block
        case Caution():
            return Caution(without_remedy(block.text))
        case Bullets():
            return Bullets(block.title, [*map(in_words, block.lines)])
        case Grid():
            return replace(block, title=in_words(block.title), note=in_words(block.note))
    return replace(block, text=in_words(block.text))
