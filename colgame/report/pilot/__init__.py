"""The results of a pilot's commands, for people."""

from collections.abc import Callable
from typing import Any

from colgame.pilot.results import PilotResult
from colgame.report.blocks import Block
from colgame.report.pilot import production, steps, terms
from colgame.report.pilot.words import what_next
from colgame.report.words.notes import warnings

_BODIES: dict[str, Callable[[Any], list[Block]]] = {
    "open": steps.opened,
    "send": steps.sent,
    "receive": steps.received,
    "offer": steps.offered,
    "agree": terms.agreed,
    "sign": terms.signed,
    "recommend": production.recommended,
    "export": production.exported,
    "refresh": production.refreshed,
    "review": production.reviewed,
    "status": steps.status,
}


def describe(result: PilotResult) -> list[Block]:
    return [*warnings(result.findings), *_BODIES[result.command](result), *what_next(result.next)]
