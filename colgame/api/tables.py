"""Checks that the functions on tables of features share."""

from typing import TYPE_CHECKING, Any

from colgame.api.options import (
    RepeatOptions,
    StudyOptions,
    TargetOptions,
    WorkerOptions,
)
from colgame.common.flags import flag
from colgame.common.options import filled, pick, whole_number
from colgame.data.options import TextOptions
from colgame.evaluation.runner import read_workers

if TYPE_CHECKING:
    from colgame.federated.multitask.methods import MultitaskStudy


def read_repeats(options: RepeatOptions) -> tuple[int, int]:
    """The number of repeats, and the seed."""
    settings = filled(options, RepeatOptions)
    repeats = whole_number(flag("repeats"), settings["repeats"])
    return repeats, whole_number(flag("seed"), settings["seed"], least=0)


def multitask_study(
    table: Any, party_column: str, options: StudyOptions, *, exact: bool = False
) -> "MultitaskStudy":
    # These load Numba, which ``interactions`` does without.
    from colgame.federated.multitask.methods import MultitaskStudy
    from colgame.federated.multitask.parties import read_parties

    settings = filled(options, StudyOptions)
    repeats, seed = read_repeats(options)
    workers = read_workers(**filled(options, WorkerOptions))
    landmarks = whole_number(flag("landmarks"), settings["landmarks"], least=2, most=2000)
    parties = read_parties(
        table,
        party_column=party_column,
        parties=settings["parties"],
        train_rows=settings["train_rows"],
        **pick(options, TextOptions),
        **filled(options, TargetOptions),
    )
    return MultitaskStudy(parties, None if exact else landmarks, repeats, seed, workers)
