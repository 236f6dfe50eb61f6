"""Opening stored curves."""

import os
from typing import Unpack

from colgame.api.public import public
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike
from colgame.curves import file
from colgame.curves.result import Curves
from colgame.data.options import EncodingOptions


@public
def load_curves(path: PathLike, **options: Unpack[EncodingOptions]) -> Curves:
    r"""The curves that ``Curves.save`` wrote, or those in a CSV of gains measured elsewhere.

    >>> from pathlib import Path
    >>> _ = Path("gains.csv").write_text("level_1,level_2,gain_1,gain_2\n0,0,50%,25%")
    >>> saved = load_curves("gains.csv").save("curves.json")
    >>> load_curves(saved).gains.tolist()
    [[[0.5]], [[0.25]]]
    """
    if not isinstance(path, str | os.PathLike):
        raise ColgameError(f"load_curves: a {type(path).__name__} is not a path. Name a file.")
    return file.load_curves(path, options.get("encoding"))
