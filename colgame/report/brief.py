"""The first screen and the first page of every result that holds a decision.

They say the decision, what each party gets, the price, the risk, the doubts and the next step.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from colgame.common.findings import Finding
from colgame.common.intervals import Estimate
from colgame.game.decision import Decision
from colgame.report.blocks import Block, Command, Lead
from colgame.report.words import decision, next_step, notes, risk, worth
from colgame.report.words.phrases import joined

Sentences = Sequence[str | Finding]


@dataclass(frozen=True)
class Brief:
    """A decision, with what only its result can add to each part.

    Attributes:
        setting: What the reader must know of the parties or the deal, right after the headline.
        better_model: Each party's gain from a better model alone, where that was measured.
        attacks: What attacks achieve on the best deal.
        limits: Which limits stand in the way of a deal.
    """

    decision: Decision
    setting: Sequence[str] = ()
    better_model: Sequence[Estimate] = ()
    costs: Sentences = ()
    attacks: Sentences = ()
    limits: Sentences = ()
    doubts: Sentences = ()
    step: next_step.Instruction | None = None

    def blocks(self) -> list[Block]:
        return [*self.opening(), *self.points(decision.net_values(self.decision))]

    def opening(self) -> list[Block]:
        """It holds no weight and no sum, so the partner may read it too."""
        return [
            Lead(self.decision.headline),
            *notes.paragraph(joined(*self.setting)),
            *worth.chart(self.decision, self.better_model),
        ]

    def points(self, net_values: str = "") -> list[Block]:
        """A page leaves the ``net_values`` out, and sets them large instead."""
        answer, step = self.decision, self.step or next_step.after(self.decision)
        facts = notes.facts(
            {
                "Price": [decision.payment(answer), net_values, *self.costs],
                "Risk": [*self.risk(), *self.limits],
                "How sure": [decision.confidence(answer), *self.doubts],
                "Next": [step.text],
            }
        )
        return [facts, Command(step.command)] if step.command else [facts]

    def risk(self) -> Sentences:
        answer = self.decision
        if answer.verdict == "alone" or answer.best is None:
            return ["Nothing is sent."]
        opening = "From" if answer.deal else "If it were signed, from"
        seen = [*risk.exposure(answer.setting.names, answer.best, opening), *self.attacks]
        if answer.deal:
            return seen if any(seen) else ["These gains come with no word on what is sent."]
        return ["Nothing is sent yet.", *seen]
