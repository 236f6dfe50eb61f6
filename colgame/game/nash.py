"""A game's equilibria as a result."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from colgame.common.display import Result
from colgame.game.normal_form.equilibria import Equilibrium

FORMAT = 1


@dataclass(frozen=True)
class Equilibria(Result):
    """A game's equilibria, in exact fractions.

    Attributes:
        strategies: Their names, for each player.
        complete: Whether every extreme equilibrium is listed. If not, only pure ones are.
    """

    kind: ClassVar[str] = "nash"

    title: str
    players: tuple[str, ...]
    strategies: tuple[tuple[str, ...], ...]
    equilibria: tuple[Equilibrium, ...] = field(repr=False)
    complete: bool

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "kind": self.kind,
            "title": self.title,
            "players": list(self.players),
            "strategy_names": [list(names) for names in self.strategies],
            "equilibria": [
                {**_numbers(one, float), "exact": _numbers(one, str)} for one in self.equilibria
            ],
            "complete": self.complete,
            "pure_only": not self.complete,
            "warnings": [],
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


def _numbers(equilibrium: Equilibrium, form: type[float] | type[str]) -> dict[str, Any]:
    return {
        "strategies": [list(map(form, strategy)) for strategy in equilibrium.strategies],
        "payoffs": list(map(form, equilibrium.payoffs)),
    }
