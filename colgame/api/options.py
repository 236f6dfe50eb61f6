"""The options that several public functions take. A description ends with the default."""

from typing import Annotated, TypedDict

from colgame.common.options import Numbers
from colgame.data.options import MeetingOptions as MeetingOptions
from colgame.privacy.levels import PartyNumbers


class PartyOptions(TypedDict, total=False):
    split: Annotated[Numbers | None, 'The sizes, as "1:4" or (1, 4), where one data set is split.']
    by: Annotated[str, 'What each party has to itself, "users" or "items"; "users".']
    holdout: Annotated[str, '"random", or "time" to test on each user\'s latest rows; "random".']


class PartnerOptions(TypedDict, total=False):
    partner_size: Annotated[
        Numbers | None, "Estimate for an unseen partner with this many times your users."
    ]
    item_overlap: Annotated[float | None, "The share of your items that it has too; 1."]
    user_overlap: Annotated[float | None, "The share of users that you have in common; 0."]
    taste_shift: Annotated[float | None, "The share of items on which opinions are unrelated; 0."]
    estimator: Annotated[str | None, '"corrected" for size, or "plain"; "corrected".']


class LearnerOptions(TypedDict, total=False):
    learner: Annotated[
        object,
        'A name, your own object, or a list of them to tune over; "sgd", or "ease" for events.',
    ]
    factors: Annotated[int | None, "Latent factors; the learner's."]
    epochs: Annotated[int | None, "Passes over the data; the learner's."]
    tune: Annotated[bool, "Whether to tune on validation rows; True."]


class RepeatOptions(TypedDict, total=False):
    repeats: Annotated[int, "How many splits of the data to average; 5."]
    seed: Annotated[int, "Of all random draws; 0."]


class WorkerOptions(TypedDict, total=False):
    jobs: Annotated[int | None, "How many cores to use, which changes no result; all."]
    scheduler: Annotated[str | None, "The address of a Dask scheduler to run on instead."]
    cache: Annotated[bool, "Whether to keep and reuse finished work; True."]


class ProcedureOptions(LearnerOptions, RepeatOptions, WorkerOptions, total=False):
    metric: Annotated[
        str,
        'What is tuned and scored: "rmse" or "mae", or for events "ndcg@K" or "recall@K"; "rmse", '
        'or "ndcg@10".',
    ]


class ReleaseOptions(TypedDict, total=False):
    shared_items: Annotated[
        int | None, "For how many items co-occurrence releases pairs; chosen from its noisy counts."
    ]


class GridOptions(ReleaseOptions, total=False):
    levels: Annotated[
        PartyNumbers | None,
        "The levels to measure beside 0, or a pair of lists, one for each party; the mechanism's.",
    ]
    epsilons: Annotated[PartyNumbers | None, "The levels as epsilons."]
