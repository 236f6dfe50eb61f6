"""``plan --partner``: reading one's own data beside a partner's card."""

from collections.abc import Sequence
from typing import Any

from colgame.api.options import PartnerOptions
from colgame.api.sources import read_all
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike
from colgame.common.flags import flag
from colgame.data.dataset import Dataset
from colgame.data.item_map import read_item_map
from colgame.data.options import MeetingOptions
from colgame.game.limits import PEOPLE_EPSILON, VALUES_EPSILON
from colgame.pilot.card import read_card
from colgame.pilot.screening import screen


class CardFigures(PartnerOptions, total=False):
    max_epsilon: float


def with_card(
    sources: Sequence[Any], partner: PathLike, options: MeetingOptions, *, by: str
) -> tuple[list[Dataset], CardFigures]:
    """The data, and the options of a plan that the card can stand in for."""
    if len(sources) != 1 or by != "users":
        raise ColgameError(
            f"{flag('partner')}: a card describes a partner with users of its own. Give one file, "
            f"your own, and leave {flag('by')} out."
        )
    card, reading = read_card(partner), options.copy()
    item_map = reading.pop("item_map", None)
    if item_map is not None:
        item_map = read_item_map(item_map, encoding=reading.get("encoding"))
    [data] = read_all(sources, reading)
    found = screen(data, card, item_map)
    figures = CardFigures(
        partner_size=found.partner_size,
        item_overlap=found.item_overlap,
        taste_shift=found.taste_shift,
    )
    if card.max_epsilon < (VALUES_EPSILON if card.scale else PEOPLE_EPSILON):
        figures["max_epsilon"] = card.max_epsilon
    return [found.data], figures
