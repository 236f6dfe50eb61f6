"""The options of the public functions: first those that several share, then each one's own.

Those of the reader, the game and the pilot are in ``data/options.py``, ``game/options.py`` and
``pilot_options.py``. Help is made from these modules alone, so they import nothing heavy.
"""

from collections.abc import Sequence
from typing import Annotated, Required, TypedDict

from colgame.common.options import Location, Names, Numbers, Option, PartyNumbers, Topic
from colgame.data.options import EncodingOptions, MeetingOptions, TextOptions
from colgame.game.options import (
    GameOptions,
    ProtectionOptions,
    RiskOptions,
    SeedOptions,
    SolveOptions,
    WeightOptions,
)

Size = str | float | tuple[float, float]

_PROTOCOLS = ("joint", "exchange")
_PROTOCOL = "Whether one model is trained on all that is shared, or each party trains its own."
_MECHANISMS = (
    "suppression, bounded-dp, randomized-response, binned-response, dp-sgd, dp-als or co-occurrence"
)


def out_option(metavar: str, text: str) -> Option:
    return Option(Topic.COMMON, text, metavar)


class ForceOptions(TypedDict, total=False):
    force: Annotated[
        bool,
        Option(Topic.OUTPUT, "Replace files even if colgame did not write them.", default=False),
    ]


class AudienceOptions(ForceOptions, total=False):
    audience: Annotated[
        str,
        Option(
            Topic.OUTPUT,
            "Whom the page is for. The partner's leaves out your weights, costs and walk-away "
            "point, which every other output shows.",
            choices=("own", "partner"),
            default="own",
        ),
    ]


class ReportOptions(AudienceOptions, total=False):
    report: Annotated[
        Location | None, Option(Topic.OUTPUT, "Also write the result as a page.", "FILE.html")
    ]


class PictureOptions(ReportOptions, total=False):
    plot: Annotated[
        Location | None,
        Option(Topic.OUTPUT, "Also draw the result, as .png, .svg or .pdf.", "FILE"),
    ]


class SplitOptions(TypedDict, total=False):
    split: Annotated[
        Numbers | None,
        Option(Topic.PARTIES, "Deal one data set out to parties of these sizes, as 1:4.", "A:B"),
    ]


class DivisionOptions(TypedDict, total=False):
    by: Annotated[
        str,
        Option(
            Topic.PARTIES,
            "What each party has to itself.",
            choices=("users", "items"),
            default="users",
        ),
    ]


class PartyOptions(SplitOptions, DivisionOptions, total=False):
    holdout: Annotated[
        str | None,
        Option(
            Topic.MODELS,
            "Test after calendar cuts, on each user's last baskets, or on random rows.",
            choices=("time", "baskets", "random"),
            otherwise="random; for events, the first that the log allows",
        ),
    ]


class PartnerOptions(TypedDict, total=False):
    partner_size: Annotated[
        Numbers | None,
        Option(
            Topic.PARTNER,
            "Estimate from your data alone, for a partner with this many times your users.",
            "S",
        ),
    ]
    item_overlap: Annotated[
        float | None,
        Option(
            Topic.PARTNER,
            "The share of your items that the partner has too.",
            "SHARE",
            otherwise="1; 0 if {by} is items",
        ),
    ]
    user_overlap: Annotated[
        float | None,
        Option(
            Topic.PARTNER,
            "The share of the smaller party's users whose rows the other already holds.",
            "SHARE",
            otherwise="0; 1 if {by} is items",
        ),
    ]
    taste_shift: Annotated[
        float | None,
        Option(
            Topic.PARTNER,
            "The share of common items on which the partner's opinion is unrelated to yours.",
            "SHARE",
            otherwise="none",
        ),
    ]
    estimator: Annotated[
        str | None,
        Option(
            Topic.PARTNER,
            "Whether to correct for size, or only divide your data and play both sides.",
            choices=("corrected", "plain"),
            otherwise="corrected",
        ),
    ]


class RepeatOptions(SeedOptions, total=False):
    repeats: Annotated[
        int, Option(Topic.RUN, "How many splits, or cuts in time, to average.", "N", default=5)
    ]


class WorkerOptions(TypedDict, total=False):
    jobs: Annotated[
        int | None,
        Option(Topic.RUN, "How many cores to use. It changes no result.", "N", otherwise="all"),
    ]
    scheduler: Annotated[
        str | None, Option(Topic.RUN, "Run on the Dask cluster at this address.", "ADDRESS")
    ]
    cache: Annotated[bool, Option(Topic.RUN, "Keep and reuse finished work.", default=True)]


class ProcedureOptions(RepeatOptions, WorkerOptions, total=False):
    learner: Annotated[
        object,
        Option(
            Topic.MODELS,
            "sgd, als, bayes or surprise:NAME; for events blend, ease, ials or popularity.",
            "NAME",
            otherwise="sgd; for events, blend by time and else ease",
            python="Or your own object, or a list of them to tune over.",
        ),
    ]
    metric: Annotated[
        str,
        Option(
            Topic.MODELS,
            "What is tuned and scored: rmse or mae; for events ndcg@K or recall@K.",
            "NAME",
            otherwise="rmse; for events, ndcg@10",
        ),
    ]
    factors: Annotated[
        int | None, Option(Topic.MODELS, "Latent factors.", "N", otherwise="the learner's")
    ]
    epochs: Annotated[
        int | None, Option(Topic.MODELS, "Passes over the data.", "N", otherwise="the learner's")
    ]
    tune: Annotated[bool, Option(Topic.MODELS, "Tune on validation rows.", default=True)]


class ReleaseOptions(TypedDict, total=False):
    shared_items: Annotated[
        int | None,
        Option(
            Topic.SHARING,
            "For how many items co-occurrence releases pairs.",
            "N",
            otherwise="chosen from its noisy counts",
        ),
    ]


class GridOptions(ReleaseOptions, total=False):
    levels: Annotated[
        PartyNumbers | None,
        Option(
            Topic.SHARING,
            "The privacy levels to measure, from 0 (none) to 1; P,P:P gives each party its own.",
            "P,...",
            otherwise="the mechanism's",
            python="So does a pair of lists.",
        ),
    ]
    epsilons: Annotated[
        PartyNumbers | None,
        Option(Topic.SHARING, "The levels as epsilons, such as inf,5,3.", "E,..."),
    ]


class ArrangementOptions(TypedDict, total=False):
    mechanism: Annotated[
        object,
        Option(
            Topic.SHARING,
            f"How what is sent is protected: {_MECHANISMS}. In measure, A:B gives each party its "
            "own.",
            "NAME",
            otherwise="suppression; with an epsilon, bounded-dp; for events, co-occurrence",
            python="Or an object with `protect(values, level, scale, rng)`.",
        ),
    ]
    protocol: Annotated[
        str,
        Option(
            Topic.SHARING, _PROTOCOL, choices=_PROTOCOLS, otherwise="joint; for events, exchange"
        ),
    ]


class SimulationOptions(
    PartyOptions, PartnerOptions, GridOptions, ProcedureOptions, MeetingOptions, total=False
):
    pass


class TargetOptions(TypedDict, total=False):
    label: Annotated[str, Option(Topic.TABLES, "The column to predict.", "COLUMN", default="label")]
    positive: Annotated[
        str | float | None,
        Option(
            Topic.TABLES,
            "The class to tell from the rest.",
            "CLASS",
            otherwise="of two, the one that sorts last",
        ),
    ]
    ignore: Annotated[
        Names, Option(Topic.TABLES, "Columns to leave out.", "A,B", default=(), otherwise="none")
    ]
    group: Annotated[
        str | None,
        Option(
            Topic.TABLES, "The column of people. Each one's rows stay together in splits.", "COLUMN"
        ),
    ]


class JoinOptions(TargetOptions, total=False):
    id: Annotated[
        str | None,
        Option(
            Topic.TABLES, "The column to join two tables on.", "COLUMN", otherwise="one named id"
        ),
    ]
    partner_id: Annotated[
        str | None,
        Option(Topic.TABLES, "The partner's name for {id}, if it differs.", "COLUMN"),
    ]


class FederationOptions(TargetOptions, total=False):
    parties: Annotated[
        Names, Option(Topic.TABLES, "The parties to keep.", "A,B", default=(), otherwise="all")
    ]
    train_rows: Annotated[
        int | None,
        Option(Topic.TABLES, "The most rows that a party trains on.", "N", otherwise="all"),
    ]
    landmarks: Annotated[
        int, Option(Topic.TABLES, "The most centroids in Kapuccino's kernel.", "N", default=200)
    ]


class StudyOptions(FederationOptions, TextOptions, RepeatOptions, WorkerOptions, total=False):
    pass


class MethodOptions(RepeatOptions, WorkerOptions, total=False):
    methods: Annotated[
        Names | None,
        Option(
            Topic.MODELS,
            "What to run beside the models alone (local, best-alone and, for tables, "
            "crossed-linear and boosted-trees): splitnn, zero-fill, self-training, mpd, fpd, "
            "mpd-fpd, jpl, refer, fedmix, fedmix-oa, completion, autoencoder, centralised.",
            "A,B",
            otherwise="all",
        ),
    ]
    alone: Annotated[
        str,
        Option(
            Topic.MODELS,
            "With optinter, a partner must beat that model too.",
            choices=("local", "optinter"),
            default="local",
        ),
    ]
    quick: Annotated[
        bool,
        Option(
            Topic.MODELS, "Three methods and three repeats, unless those are given.", default=False
        ),
    ]


class MeasureOptions(ArrangementOptions, SimulationOptions, ForceOptions, total=False):
    out: Annotated[Location | None, out_option("FILE", "Write the curves here, to solve and plot.")]


class PlanOptions(GameOptions, SimulationOptions, AudienceOptions, total=False):
    out: Annotated[
        Location | None,
        out_option("DIR", "Write report.html, plan.json, the curves and plots here."),
    ]
    partner: Annotated[
        Location | None,
        Option(
            Topic.PARTNER,
            "Take the partner's size, overlap and likeness from the card of its pilot.",
            "CARD",
        ),
    ]
    mechanism: Annotated[
        object,
        Option(
            Topic.SHARING,
            f"The mechanisms to compare: {_MECHANISMS}. A:B gives each party its own.",
            "NAME,...",
            otherwise="the first three, the fourth if {max_epsilon} is below 5, and what {protect} "
            "needs; for events, co-occurrence and suppression",
            python="Each may be your own object, or a pair.",
        ),
    ]
    protocol: Annotated[
        str | Sequence[str] | None,
        Option(
            Topic.SHARING, _PROTOCOL, choices=_PROTOCOLS, otherwise="both; for events, exchange"
        ),
    ]


class SolveFileOptions(SolveOptions, EncodingOptions, ReportOptions, total=False):
    nfg: Annotated[
        Location | None, Option(Topic.OUTPUT, "Also write the game in Gambit's format.", "FILE")
    ]


class PlotOptions(SolveOptions, EncodingOptions, ForceOptions, total=False):
    kind: Annotated[
        str,
        Option(
            Topic.COMMON,
            "What to draw.",
            "KIND",
            default="gains",
            choices=(
                "alone-together",
                "epsilon",
                "gain-kept",
                "gains",
                "utilities",
                "frontier",
                "price-of-privacy",
                "price-by-epsilon",
                "price-map",
                "map",
                "partner-size",
            ),
        ),
    ]
    out: Annotated[
        Location | None,
        out_option("FILE", "A .png, .svg or .pdf picture, or a .csv of its numbers."),
    ]
    size: Annotated[
        Size | None,
        Option(
            Topic.COMMON,
            "The picture's width, or width and height: 3.3 or 7x3 in inches, or 17x8cm.",
            "W[xH]",
        ),
    ]


class InspectOptions(DivisionOptions, MeetingOptions, JoinOptions, total=False):
    table: Annotated[
        bool, Option(Topic.TABLES, "Read tables of features, not ratings or events.", default=False)
    ]


class SharingOptions(ArrangementOptions, ReleaseOptions, total=False):
    levels: Annotated[
        Numbers | None,
        Option(
            Topic.SHARING,
            "Add the privacy game: each picks one of these levels, or leaves.",
            "P,...",
        ),
    ]
    epsilons: Annotated[Numbers | None, Option(Topic.SHARING, "Those levels as epsilons.", "E,...")]


class CoalitionLevelOptions(TypedDict, total=False):
    pooling: Annotated[
        str,
        Option(
            Topic.SHARING,
            "On events, summed also simulates releases that are added before anyone sees them, "
            "each with a share of the noise.",
            choices=("apart", "summed"),
            otherwise="apart, or what was saved",
        ),
    ]
    level: Annotated[
        float | str | None,
        Option(
            Topic.SHARING,
            "The privacy level at which all members share.",
            "P",
            otherwise="the least that {protect} and {max_epsilon} allow",
        ),
    ]
    epsilon: Annotated[
        float | str | None, Option(Topic.SHARING, "The epsilon at which all members share.", "E")
    ]


class CoalitionOutputOptions(PictureOptions, total=False):
    out: Annotated[
        Location | None,
        out_option("FILE.json|DIR", "Save the measurement. Pass it back to try other weights."),
    ]


class CoalitionOptions(
    WeightOptions,
    ProtectionOptions,
    RiskOptions,
    CoalitionLevelOptions,
    SharingOptions,
    PartyOptions,
    ProcedureOptions,
    MeetingOptions,
    FederationOptions,
    CoalitionOutputOptions,
    total=False,
):
    pass


class DealingOptions(TypedDict, total=False):
    partner_columns: Annotated[
        Names | None,
        Option(
            Topic.PARTNER,
            "With one table, the partner's columns.",
            "A,B",
            otherwise="a random half",
        ),
    ]
    overlap: Annotated[
        float,
        Option(
            Topic.PARTNER,
            "With one table, the share of users whom the partner knows.",
            "SHARE",
            default=0.5,
        ),
    ]
    skew: Annotated[
        float,
        Option(
            Topic.PARTNER,
            "With one table, how strongly the users whom the partner knows lean to high values "
            "of the first column, from 0 to 1.",
            "S",
            default=0.0,
        ),
    ]


class LadderOptions(TypedDict, total=False):
    mechanism: Annotated[
        str | None,
        Option(
            Topic.SHARING,
            "The label holder's mechanism: randomized-response or withholding.",
            "NAME",
            otherwise="the first for two classes, else the second",
        ),
    ]
    levels: Annotated[
        Numbers | None, Option(Topic.SHARING, "Its levels.", "P,...", otherwise="the mechanism's")
    ]
    partner_mechanism: Annotated[
        str | None,
        Option(
            Topic.SHARING,
            "The partner's mechanism: withholding, score-response, fixed-encoder, private-encoder "
            "or, with {partner_label}, randomized-response.",
            "NAME",
            otherwise="one that meets {max_epsilon}; withholding where {protect} is none",
        ),
    ]
    partner_levels: Annotated[
        Numbers | None, Option(Topic.SHARING, "Its levels.", "P,...", otherwise="the mechanism's")
    ]


class VerticalOptions(
    GameOptions,
    JoinOptions,
    DealingOptions,
    LadderOptions,
    MethodOptions,
    TextOptions,
    PictureOptions,
    total=False,
):
    out: Annotated[Location | None, out_option("FILE", "Write the curves here, to solve and plot.")]
    partner_label: Annotated[
        str | None,
        Option(Topic.TABLES, "The partner's own label, if it is to gain too.", "COLUMN"),
    ]
    partner_positive: Annotated[
        str | float | None,
        Option(
            Topic.TABLES,
            "Its class to tell from the rest.",
            "CLASS",
            otherwise="{positive}, if the label is the same",
        ),
    ]
    labelled: Annotated[
        float, Option(Topic.TABLES, "The share of labels to train on.", "SHARE", default=1.0)
    ]
    privacy: Annotated[
        bool, Option(Topic.PROTECTION, "Measure privacy levels and solve the game.", default=True)
    ]


class CompareOptions(
    GameOptions, SplitOptions, MethodOptions, MeetingOptions, PictureOptions, total=False
):
    overlap: Annotated[
        float,
        Option(Topic.PARTIES, "The share of users whom they can match.", "SHARE", default=1.0),
    ]
    mechanism: Annotated[
        str,
        Option(
            Topic.SHARING,
            "How pooled ratings are protected.",
            "NAME",
            default="randomized-response",
        ),
    ]
    protocol: Annotated[
        str, Option(Topic.SHARING, _PROTOCOL, choices=_PROTOCOLS, default="exchange")
    ]


class InteractionOptions(
    TargetOptions, TextOptions, RepeatOptions, WorkerOptions, PictureOptions, total=False
):
    partner_columns: Annotated[
        Names,
        Option(
            Topic.TABLES,
            "The columns that a partner would bring.",
            "A,B",
            default=(),
            otherwise="none",
        ),
    ]
    models: Annotated[
        Names | None,
        Option(
            Topic.MODELS,
            "The rivals to run beside OptInter: lr, poly2, fm, fnn, ipnn, deepfm, optinter-m, "
            "optinter-f, random.",
            "A,B",
            otherwise="all",
        ),
    ]
    ablations: Annotated[
        bool,
        Option(
            Topic.MODELS,
            "Also run a bi-level search, no retraining, and baselines of OptInter's size.",
            default=False,
        ),
    ]


class MultitaskOptions(StudyOptions, PictureOptions, total=False):
    party_column: Required[
        Annotated[str, Option(Topic.COMMON, "The column that says whose row it is.", "COLUMN")]
    ]
    out: Annotated[Location | None, out_option("FILE", "Write two parties' curves here, to solve.")]
    levels: Annotated[
        Numbers | None,
        Option(
            Topic.SHARING,
            "Also measure two parties' curves at these levels of suppression.",
            "P,...",
            otherwise="0,0.2,0.4,0.6 with {out}",
        ),
    ]
    exact: Annotated[
        bool,
        Option(Topic.MODELS, "Use the exact kernel, which shares support vectors.", default=False),
    ]


class CacheOptions(TypedDict, total=False):
    clear: Annotated[bool, Option(Topic.COMMON, "Delete all checkpoints.", default=False)]
