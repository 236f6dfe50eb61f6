"""A game's equilibria as a result."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, ClassVar

from colgame.common.display import Result
from colgame.common.findings import Finding, warnings_in
from colgame.game.normal_form.equilibria import Equilibrium, equilibria
from colgame.game.normal_form.one_equilibrium import one_equilibrium
from colgame.game.normal_form.table import NormalForm, pure_equilibria

FORMAT = 1


@dataclass(frozen=True)
class Equilibria(Result):
    """A game's equilibria, in exact fractions.

    Attributes:
        strategies: Their names, for each player.
        complete: Whether every extreme equilibrium is listed. If not, the pure ones are or,
            where two players have none, one that is mixed.
        pure_count: How many pure equilibria the game has, listed or not.
    """

    kind: ClassVar[str] = "nash"

    title: str
    players: tuple[str, ...]
    strategies: tuple[tuple[str, ...], ...]
    equilibria: tuple[Equilibrium, ...] = field(repr=False)
    complete: bool
    pure_count: int

    @property
    def pure_only(self) -> bool:
        return not self.complete and all(one.is_pure for one in self.equilibria)

    @property
    def findings(self) -> tuple[Finding, ...]:
        if (listed := len(self.equilibria)) < self.pure_count:
            cut = f"Only the first {listed:,} of {self.pure_count:,} pure equilibria are listed."
            return (Finding("list-cut", cut, "warning"),)
        if regret := max((one.regret for one in self.equilibria), default=0):
            rounded = (
                "Exact fractions would take too long, so the probabilities are rounded. No player "
                f"gains more than {float(regret):.2g} by deviating."
            )
            return (Finding("rounded", rounded, "warning"),)
        return ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "kind": self.kind,
            "title": self.title,
            "players": list(self.players),
            "strategy_names": [list(names) for names in self.strategies],
            "equilibria": [
                {**_numbers(one, float), "exact": _numbers(one, _text)} for one in self.equilibria
            ],
            "complete": self.complete,
            "pure_only": self.pure_only,
            "pure_count": self.pure_count,
            "warnings": warnings_in(self.findings),
        }

    def _records(self) -> list[dict[str, Any]]:
        return [
            {
                "equilibrium": number,
                "player": player,
                "strategy": name,
                "probability": float(probability),
                "payoff": float(one.payoffs[n]),
            }
            for number, one in enumerate(self.equilibria, start=1)
            for n, player in enumerate(self.players)
            for name, probability in zip(self.strategies[n], one.strategies[n], strict=True)
            if probability
        ]


def solve_normal_form(game: NormalForm) -> Equilibria:
    found, complete = equilibria(game)
    if not found and len(game.players) == 2 and (mixed := one_equilibrium(game)):
        found = [mixed]
    pure_count = len(pure_equilibria(game.ranks))
    return Equilibria(game.title, game.players, game.strategies, tuple(found), complete, pure_count)


def _text(number: Fraction) -> str:
    """As ``str`` writes it, which refuses integers of over 4,300 digits."""
    return f"{Decimal(number.numerator)}/{Decimal(number.denominator)}".removesuffix("/1")


def _numbers(equilibrium: Equilibrium, form: Callable[[Fraction], object]) -> dict[str, Any]:
    return {
        "strategies": [list(map(form, strategy)) for strategy in equilibrium.strategies],
        "payoffs": list(map(form, equilibrium.payoffs)),
        "regret": form(equilibrium.regret),
    }
