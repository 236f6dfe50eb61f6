"""The options of a pilot's steps."""

from typing import Annotated, Any, Required, TypedDict

from colgame.api.options import ForceOptions, out_option
from colgame.common.options import Location, Option, Topic
from colgame.data.options import ReaderOptions


class SiteOptions(TypedDict, total=False):
    site: Required[
        Annotated[
            Location,
            Option(Topic.COMMON, "Your private folder, with your key and your ledger.", "DIR"),
        ]
    ]


class PartnerCardOptions(SiteOptions, total=False):
    partner: Required[Annotated[Location, Option(Topic.COMMON, "Your partner's card.", "CARD")]]


class ContactOptions(PartnerCardOptions, ForceOptions, total=False):
    pass


class UntilOptions(TypedDict, total=False):
    until: Annotated[
        object,
        Option(
            Topic.SHARING,
            "The last day that the release covers, as in 2025-06-30. It becomes public.",
            "DATE",
            otherwise="the day on the receiver's card, so that it can test on what came after",
        ),
    ]


class SiteMapOptions(TypedDict, total=False):
    item_map: Annotated[
        Any, Option(Topic.READING, "A table of your item IDs, then your partner's.", "FILE")
    ]


class RefreshOptions(SiteOptions, ReaderOptions, SiteMapOptions, total=False):
    force: Annotated[
        bool,
        Option(
            Topic.COMMON,
            "Take data that is older, or lacks most of the site's rows.",
            default=False,
        ),
    ]


class CurrencyOptions(TypedDict, total=False):
    currency: Annotated[
        str,
        Option(
            Topic.WORTH,
            "The money that you deal in, such as EUR.",
            "NAME",
            otherwise="as on the cards",
        ),
    ]


class OpenOptions(
    SiteOptions, ReaderOptions, SiteMapOptions, CurrencyOptions, ForceOptions, total=False
):
    name: Required[Annotated[str, Option(Topic.COMMON, "What your partner knows you by.", "NAME")]]
    max_epsilon: Required[
        Annotated[
            float,
            Option(
                Topic.COMMON,
                "The cap: the most that may ever be spent on your people, over all partners. It "
                "cannot be changed.",
                "E",
            ),
        ]
    ]
    out: Required[Annotated[Location, out_option("CARD", "The card to give your partner.")]]
    catalogue: Annotated[
        object,
        Option(
            Topic.COMMON,
            "Your item IDs, if they are public anyway.",
            "FILE",
            otherwise="only items with many users",
            python="Or a list.",
        ),
    ]
    protect: Annotated[
        str,
        Option(
            Topic.PROTECTION,
            "With value, ratings are shared under pseudonyms.",
            choices=("user", "value"),
            default="user",
        ),
    ]
    card_epsilon: Annotated[
        float,
        Option(
            Topic.PROTECTION,
            "What the card spends.",
            "E",
            otherwise="a tenth of the cap, up to 0.8",
        ),
    ]
    steps: Annotated[
        int,
        Option(
            Topic.READING,
            "How many values the scale of ratings has, or 0 if it has no steps.",
            "N",
            otherwise="whole or half numbers, by its ends",
        ),
    ]


class SendOptions(ContactOptions, UntilOptions, total=False):
    epsilon: Required[
        Annotated[
            float,
            Option(
                Topic.COMMON,
                "The total towards this partner, with your card and earlier steps.",
                "E",
            ),
        ]
    ]
    out: Required[Annotated[Location, out_option("RELEASE", "The file to give your partner.")]]
    yes: Annotated[
        bool,
        Option(Topic.COMMON, "Ask nothing, and send despite a serious warning.", default=False),
    ]
    dry_run: Annotated[
        bool,
        Option(
            Topic.COMMON, "Only say what would leave. Nothing is spent or written.", default=False
        ),
    ]
    fresh: Annotated[
        bool,
        Option(
            Topic.SHARING, "Spend on new sums, and reuse none of other partners.", default=False
        ),
    ]
    share: Annotated[
        float,
        Option(
            Topic.SHARING,
            "For ratings, the total share of your users to send.",
            "SHARE",
            default=1.0,
        ),
    ]


def _amount(text: str) -> Option:
    return Option(Topic.WORTH, text, "AMOUNT")


class DeclaredOptions(CurrencyOptions, total=False):
    """One site's own weights. Unlike the game's they have no defaults."""

    value_per_percent: Annotated[float | str, _amount("What a gain of 1% is worth, such as 100k.")]
    privacy_weight: Annotated[float | str, _amount("What sharing unprotected data would cost you.")]
    accuracy_weight: Annotated[float | str, _amount("What a gain of 100% is worth.")]
    fixed_cost: Annotated[float | str, _amount("What taking part costs you.")]
    rivalry: Annotated[float | str, _amount("What a gain of 100% for your partner costs you.")]


class ReceiveOptions(ContactOptions, DeclaredOptions, total=False):
    share_gains: Annotated[
        bool,
        Option(
            Topic.PROTECTION,
            "Write your gains and weights to {out}, for your partner. They come from raw data and "
            "can give away a customer, so the terms then promise nothing for your users.",
            default=False,
        ),
    ]
    out: Annotated[Location, Option(Topic.PROTECTION, "The file for {share_gains}.", "GAINS")]


def _clause(text: str, metavar: str, usual: str) -> Option:
    return Option(Topic.SHARING, text, metavar, otherwise=f"the partner's, or {usual}")


class OfferOptions(ContactOptions, CurrencyOptions, UntilOptions, total=False):
    purpose: Annotated[str, _clause("What a release may be used for.", "TEXT", "recommending")]
    months: Annotated[int, _clause("How long it may be used.", "N", "12")]
    delete_days: Annotated[int, _clause("How soon after that it is deleted.", "N", "30")]
    due_days: Annotated[int, _clause("How soon a payment is due.", "N", "30")]
    pay: Annotated[float | str, _amount("The most that you would pay for your partner's release.")]
    ask: Annotated[float | str, _amount("The least that you would take for your own release.")]
    epsilon: Annotated[
        float, Option(Topic.COMMON, "That release's total.", "E", otherwise="what was delivered")
    ]
    out: Required[Annotated[Location, out_option("FILE", "The file to give your partner.")]]


class SignOptions(SiteOptions, ForceOptions, total=False):
    out: Required[Annotated[Location, out_option("FILE", "Your signature, to give your partner.")]]


class VerifyOptions(TypedDict, total=False):
    """It needs no site, so anyone can run it."""


class AgreeOptions(ContactOptions, total=False):
    out: Required[
        Annotated[
            Location,
            out_option("DIR", "For terms.json and terms.html. Earlier ones are kept, renamed."),
        ]
    ]


class ModelOptions(SiteOptions, ForceOptions, total=False):
    top: Annotated[int, Option(Topic.COMMON, "How many items a list has.", "N", default=10)]
    alone: Annotated[bool, Option(Topic.COMMON, "Use no partner's release.", default=False)]
    exclude: Annotated[
        object,
        Option(
            Topic.COMMON, "Items never to recommend, such as postage.", "FILE", python="Or a list."
        ),
    ]


class RecommendOptions(ModelOptions, total=False):
    out: Annotated[
        Location | None,
        out_option("FILE", "The lists, as CSV or, if the name ends so, as .parquet."),
    ]
    control: Annotated[
        float,
        Option(
            Topic.COMMON,
            "The share of customers, always the same ones, whose lists use no partner.",
            "SHARE",
        ),
    ]


class ExportOptions(ModelOptions, total=False):
    out: Required[Annotated[Location, out_option("FOLDER", "For the model, and related.csv.")]]
