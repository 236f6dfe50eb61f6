"""The learner ``blend``. It needs rows with times, and a catalogue with a calendar."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.trial import Rows, Setup
from colgame.privacy.co_occurrence import MOST_SHARED_ITEMS
from colgame.recsys.blend.model import Blended
from colgame.recsys.learner import Learner, Recipe
from colgame.recsys.popularity import raw_rows


@dataclass(frozen=True)
class Blend(Learner):
    """It validates on the last of its own rows, and decides there whether to use releases."""

    name = "blend"
    feedback = "events"
    infers_settings = knows_dates = True

    @property
    def fits_at_once(self) -> int:
        return 5  # a receiver's levels, which then share its scorers

    def working_bytes(self, ratings: int, users: int, items: int) -> float:
        releases = (self.fits_at_once + 1) * 2 * min(items, MOST_SHARED_ITEMS) ** 2
        return 250 * ratings + 40 * users + 20_000 * items + releases

    def identity(self) -> dict[str, Any]:
        return {"name": self.name}

    def readings(self, recipe: Recipe) -> Sequence[Recipe]:
        return [recipe]

    def fit(self, recipe: Recipe, setup: Setup) -> Blended:
        return next(self.fit_many([recipe], setup))

    def fit_many(self, recipes: Sequence[Recipe], setup: Setup) -> Iterator[Blended]:
        from colgame.recsys.blend.fitting import Fitting  # loads Numba
        from colgame.recsys.ease.fitting import reused

        if setup.catalogue.calendar is None:
            raise ColgameError(
                f"{flag('learner', 'blend')} needs dates, and a test forward in time. Use "
                f"{flag('holdout', 'time')}, or {flag('learner', 'ease')}."
            )
        fittings: dict[Rows, Fitting] = {}
        for recipe in recipes:
            if (own := recipe.own) is None:
                yield Fitting(raw_rows(recipe), setup, one_shop=False).model(recipe)
                continue
            if own.rows not in fittings:
                fresh = partial(Fitting, own.rows, setup, one_shop=own.one_shop)
                fittings[own.rows] = reused(setup, "blend", (own.rows, own.one_shop), fresh)
            yield fittings[own.rows].model(recipe)
