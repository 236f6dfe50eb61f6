"""Gambit's .nfg files, in the form that lists payoffs and the form that lists outcomes.

    NFG 1 R "title" { "player" ... } { count ... } payoff ...
    NFG 1 R "title" { "player" ... } { { "strategy" ... } ... }
        { { "outcome" payoff, ... } ... } outcome's number ...

An optional comment follows the strategies. Profiles run with player 1's strategy changing fastest,
and outcome 0 pays nothing.
"""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike
from colgame.common.text import read_text
from colgame.game.normal_form.table import NormalForm

MOST_PLAYERS = 20
MOST_STRATEGIES = 500
MOST_PAYOFFS = 200_000
_MOST_BYTES = 8 * 2**20

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}"]|[^\s{}",]+', re.DOTALL)
_NUMBER = re.compile(
    r"[+-]?(\d{1,100}/(?=0*[1-9])\d{1,100}|(\d{1,100}(\.\d{0,100})?|\.\d{1,100})(e[+-]?0?\d\d?)?)",
    re.ASCII | re.IGNORECASE,
)

Item = TypeVar("Item")


def read_nfg(path: PathLike, encoding: str | None = None) -> NormalForm:
    return parse_nfg(read_text(path, limit=_MOST_BYTES, encoding=encoding), str(path))


def parse_nfg(text: str, name: str) -> NormalForm:
    tokens = _Tokens(text, name)
    tokens.expect("NFG", what="NFG, the first word of Gambit's normal-form files")
    tokens.expect("1", what="the version, 1")
    tokens.expect("R", "D", what="R or D")
    title = tokens.string()
    players = tokens.braced(tokens.string, "players", MOST_PLAYERS)
    strategies = tokens.braced(lambda: _strategies(tokens), "strategy lists", MOST_PLAYERS)
    if not players or len(strategies) != len(players):
        raise tokens.error(
            f"{len(players)} players, but {len(strategies)} strategy lists. Give one for each."
        )
    shape = [len(players), *map(len, strategies)]
    if math.prod(shape) > MOST_PAYOFFS:
        raise tokens.too_large(f"{math.prod(shape):,} payoffs", MOST_PAYOFFS)
    if tokens.next.startswith('"'):
        tokens.string()
    read = _outcome_form if tokens.next == "{" else _payoff_form
    payoffs = read(tokens, len(players), math.prod(shape[1:]))
    tokens.expect("", what="the end of the file, since every profile has its payoffs")
    table = np.array(payoffs, dtype=object).reshape(shape, order="F")
    return NormalForm(title, players, strategies, table)


def nfg_text(game: NormalForm) -> str:
    """The payoff form, with the strategies' names."""
    strategies = " ".join(map(_names, game.strategies))
    profiles = game.payoffs.ravel(order="F").reshape(-1, len(game.players))
    lines = [f"NFG 1 R {_quoted(game.title)} {_names(game.players)}", f"{{ {strategies} }}", '""']
    return "\n".join([*lines, *(" ".join(map(str, profile)) for profile in profiles)]) + "\n"


def _names(names: tuple[str, ...]) -> str:
    return f"{{ {' '.join(map(_quoted, names))} }}"


def _quoted(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def _strategies(tokens: "_Tokens") -> tuple[str, ...]:
    if tokens.next == "{":
        names = tokens.braced(tokens.string, "strategies for one player", MOST_STRATEGIES)
    else:
        count = tokens.whole("a number of strategies", MOST_STRATEGIES)
        names = tuple(str(number) for number in range(1, count + 1))
    if not names:
        raise tokens.error("a player has no strategy. Give each at least one.")
    return names


def _payoff_form(tokens: "_Tokens", players: int, profiles: int) -> list[Fraction]:
    return [tokens.payoff() for _ in range(players * profiles)]


def _outcome_form(tokens: "_Tokens", players: int, profiles: int) -> list[Fraction]:
    def outcome() -> list[Fraction]:
        tokens.expect("{", what="{ to open an outcome")
        tokens.string()
        payoffs = _payoff_form(tokens, players, 1)
        tokens.expect("}", what=f"}} after an outcome's {players} payoffs")
        return payoffs

    listed = tokens.braced(outcome, "outcomes", MOST_PAYOFFS // players)
    outcomes = [[Fraction(0)] * players, *listed]
    chosen = (tokens.whole("an outcome's number", len(listed)) for _ in range(profiles))
    return [payoff for number in chosen for payoff in outcomes[number]]


class _Tokens:
    """Reads one token ahead; ``next`` is empty at the end of the text."""

    def __init__(self, text: str, name: str) -> None:
        self._text, self._name = text, name
        self._matches = _TOKEN.finditer(text)
        self.next, self._position = "", 0
        self._take()

    def expect(self, *allowed: str, what: str) -> None:
        self._take_if(self.next in allowed, what)

    def string(self) -> str:
        is_closed = len(self.next) > 1 and self.next.startswith('"')
        quoted = self._take_if(is_closed, "a name between double quotes")
        return re.sub(r'\\(["\\])', r"\1", quoted[1:-1])

    def payoff(self) -> Fraction:
        is_number = _NUMBER.fullmatch(self.next) is not None
        return Fraction(self._take_if(is_number, "a payoff such as 3, -0.25, 1e-3 or 2/3"))

    def whole(self, what: str, most: int) -> int:
        fits = re.fullmatch(r"[0-9]{1,9}", self.next) is not None and int(self.next) <= most
        return int(self._take_if(fits, f"{what}, at most {most:,}"))

    def braced(self, read: Callable[[], Item], what: str, most: int) -> tuple[Item, ...]:
        self.expect("{", what=f"{{ to open the {what}")
        items: list[Item] = []
        while self.next != "}":
            if len(items) == most:
                raise self.too_large(f"over {most:,} {what}", most)
            items.append(read())
        self._take()
        return tuple(items)

    def too_large(self, found: str, most: int) -> ColgameError:
        return self.error(f"the game has {found}, and the limit is {most:,}. Use a smaller game.")

    def error(self, problem: str) -> ColgameError:
        line = self._text.count("\n", 0, self._position) + 1
        return ColgameError(f"{self._name}, line {line}: {problem}")

    def _take_if(self, acceptable: bool, wanted: str) -> str:
        if not acceptable:
            found = repr(self.next[:40]) if self.next else "the end of the file"
            raise self.error(f"found {found}, but expected {wanted}. Check the .nfg file.")
        return self._take()

    def _take(self) -> str:
        taken, match = self.next, next(self._matches, None)
        self.next, self._position = (match[0], match.start()) if match else ("", self._position)
        return taken
