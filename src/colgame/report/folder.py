"""All that a plan leaves on disk."""

from pathlib import Path

from colgame.common.files import PathLike
from colgame.planning.folder import save_plan
from colgame.planning.result import Plan


def write_plan(plan: Plan, folder: PathLike) -> Path:
    """Write plan.json, the curves, the plots and report.html into ``folder``."""
    save_plan(plan, folder)
    return Path(folder)
