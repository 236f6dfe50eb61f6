"""The options of the functions that train on a table of features."""

from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from colgame.api.options import RepeatOptions, WorkerOptions
from colgame.common.options import pick, whole_number
from colgame.data.options import TextOptions
from colgame.data.target import Names
from colgame.evaluation.runner import read_workers

if TYPE_CHECKING:
    from colgame.federated.multitask.methods import MultitaskStudy


class TargetOptions(TypedDict, total=False):
    label: Annotated[str, 'The column to predict; "label".']
    positive: Annotated[
        str | float | None, "The class to tell from the rest; of two, the one that sorts last."
    ]
    ignore: Annotated[Names, "Columns to leave out; none."]
    group: Annotated[str | None, "The column of people, whose rows stay together in splits; none."]


class TableOptions(TargetOptions, TextOptions, RepeatOptions, WorkerOptions, total=False):
    pass


class FederationOptions(TypedDict, total=False):
    parties: Annotated[Names, "The parties of a table to keep; all."]
    train_rows: Annotated[int | None, "The most rows that each of them trains on; all."]
    landmarks: Annotated[int, "The most centroids in the kernel's approximation; 200."]


class MultitaskOptions(TableOptions, FederationOptions, total=False):
    pass


def read_repeats(options: RepeatOptions) -> tuple[int, int]:
    """The number of repeats, and the seed."""
    repeats = whole_number("--repeats", options.get("repeats", 5))
    return repeats, whole_number("--seed", options.get("seed", 0), least=0)


def multitask_study(
    table: Any, party_column: str, options: MultitaskOptions, *, exact: bool = False
) -> "MultitaskStudy":
    # These load Numba, which a saved result of ``coalitions`` does without.
    from colgame.federated.multitask.methods import LANDMARKS, MultitaskStudy
    from colgame.federated.multitask.parties import read_parties

    repeats, seed = read_repeats(options)
    workers = read_workers(**pick(options, WorkerOptions))
    asked = options.get("landmarks", LANDMARKS)
    landmarks = None if exact else whole_number("--landmarks", asked, least=2, most=2000)
    parties = read_parties(
        table,
        party_column=party_column,
        parties=options.get("parties", ()),
        train_rows=options.get("train_rows"),
        **pick(options, TextOptions),
        **pick(options, TargetOptions),
    )
    return MultitaskStudy(parties, landmarks, repeats, seed, workers)
