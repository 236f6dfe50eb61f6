"""Opening an exported model."""

import os

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike
from colgame.pilot.served import ServedModel, read_model


def load_model(folder: PathLike) -> ServedModel:
    """The model that ``pilot_export`` wrote. Its ``recommend_for(items, top=10)`` gives item IDs.

    It needs only that folder, and loads neither Numba nor torch.

    >>> import colgame
    >>> log = [user // 3 for user in range(300)], [item % 7 for item in range(300)]
    >>> _ = colgame.pilot_open(log, site="site", name="Ash", max_epsilon=10, out="ash.card")
    >>> model = load_model(colgame.pilot_export(site="site", out="model").out)
    >>> sorted(model.recommend_for(["2", "3"], top=2))
    ['1', '4']
    """
    if not isinstance(folder, str | os.PathLike):
        raise ColgameError(f"load_model: a {type(folder).__name__} is not a path. Name a folder.")
    return read_model(folder)
