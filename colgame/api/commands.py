"""Every command, as help describes it.

The command ``pilot open`` calls ``colgame.pilot_open``, with its arguments by position and its
flags as keywords. Nothing heavy is imported here, so that help is quick.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from colgame.api import options, pilot_options
from colgame.common.options import Option, Topic, declared
from colgame.data.options import EncodingOptions

_DECIDING = ("protect", "max_epsilon", "value_per_percent", "currency", "privacy_weight")
_NEED_ATTACKS = ("max_risk", "privacy_loss")
_ONE_OR_EACH = "An AMOUNT is one number for all parties, or one for each, as in 100k,20k."


@dataclass(frozen=True)
class Subcommand:
    """What a command takes, and what its help says.

    Attributes:
        arguments: As the usage line shows them: [OPTIONAL], and SEVERAL...
        keywords: The ``TypedDict`` that declares its options.
        examples: What follows the command's name.
        common: Options to list first, after those whose topic is the common one.
        python_only: Options of a shared group that would have no use as flags of this command.
    """

    name: str
    arguments: str
    keywords: Callable[..., object]
    summary: str
    details: str
    examples: tuple[str, str]
    common: tuple[str, ...] = ()
    python_only: tuple[str, ...] = ()

    @property
    def function(self) -> str:
        return self.name.replace(" ", "_")

    def options(self) -> dict[str, Option]:
        """By keyword, in the order of the help, and each with the topic that it has there."""
        found = declared(self.keywords)
        for name in self.common:
            found[name] = replace(found.pop(name), topic=Topic.COMMON)
        for name in self.python_only:
            found[name] = replace(found[name], python_only=True)
        return {name: one for topic in Topic for name, one in found.items() if one.topic is topic}


@dataclass(frozen=True)
class Menu:
    """What help says above and below a list of commands."""

    summary: str
    details: str
    examples: tuple[str, str]


MENUS = {
    "": Menu(
        "Should two organisations train a model together, how privately, and on what terms?",
        "Start with `colgame plan`, which runs an example if it is given no file.",
        ("plan", "plan orders.csv --partner-size 4 --out plan"),
    ),
    "pilot": Menu(
        "Measure a deal between two real sites that keep their data.",
        "Each runs these commands on its own machine, and mails the other the files that they "
        "write. `status` always tells the next one.",
        (
            "open orders.csv --site site --name Ash --max-epsilon 10 --out ash.card",
            "status --site site",
        ),
    ),
}

_COMMANDS = (
    Subcommand(
        "plan",
        "[RATINGS...]",
        options.PlanOptions,
        "Measure, solve and report: should two parties collaborate?",
        "RATINGS is one file of ratings or events for each party, or one file that is split, in "
        "halves unless you give --split. With --partner-size it is your own file, and the partner "
        "is estimated from it. With no file, a synthetic example runs. The names ml-100k and "
        f"ml-1m download MovieLens. {_ONE_OR_EACH}",
        (
            "orders.csv --partner-size 4 --out plan",
            "ours.csv theirs.csv --value-per-percent 20k,100k --currency EUR",
        ),
        common=("partner_size", "split", *_DECIDING),
    ),
    Subcommand(
        "measure",
        "RATINGS...",
        options.MeasureOptions,
        "Measure scores alone and together over a grid of privacy levels.",
        "RATINGS is one file of ratings or events for each party, or one file that is split, in "
        "halves unless you give --split.",
        (
            "ratings.csv --split 1:4 --out curves.json",
            "a.csv b.csv --mechanism randomized-response --epsilons 5,3",
        ),
        common=("split", "mechanism", "epsilons"),
    ),
    Subcommand(
        "solve",
        "CURVES",
        options.SolveFileOptions,
        "Find the deals, contract and Price of Privacy in measured curves.",
        "CURVES is a file that `colgame measure` wrote, a folder that `colgame plan` wrote, or a "
        "CSV with the columns level_1, level_2, gain_1 and gain_2. Nothing is trained again, and "
        f"a plan keeps its options unless you give others. {_ONE_OR_EACH}",
        (
            "curves.json --privacy-weight 0.2,0.05",
            "plan --value-per-percent 20k --currency EUR --report deal.html",
        ),
        common=(*_DECIDING, "report"),
    ),
    Subcommand(
        "pilot open",
        "DATA",
        pilot_options.OpenOptions,
        "Set up your site, and write its card.",
        "DATA, your ratings or events, is copied into the site's folder. On the same data this "
        "writes the same card again. On changed data it spends on a new one, which `refresh` "
        "does not.",
        (
            "orders.csv --site site --name Ash --max-epsilon 10 --out ash.card",
            "stars.csv --site site --name Ash --max-epsilon 5 --protect value --out ash.card",
        ),
        python_only=("party_column",),
    ),
    Subcommand(
        "pilot send",
        "",
        pilot_options.SendOptions,
        "Write a protected release for your partner.",
        "The same command again writes the same bytes, and spends nothing. Nor do sums that were "
        "drawn for another partner.",
        (
            "--site site --partner birch.card --epsilon 3 --out ash-1.release",
            "--site site --partner birch.card --epsilon 10 --out ash-2.release --dry-run",
        ),
    ),
    Subcommand(
        "pilot receive",
        "RELEASE",
        pilot_options.ReceiveOptions,
        "Measure what your partner's release gains you.",
        "RELEASE is the file that your partner sent. It is tested on what came after it, or on "
        "held-out rows, and the result stays on your site.",
        (
            "birch-1.release --site site --partner birch.card",
            "birch-1.release --site site --partner birch.card --value-per-percent 20k",
        ),
    ),
    Subcommand(
        "pilot offer",
        "",
        pilot_options.OfferOptions,
        "Name your price for a release, theirs or yours.",
        "The file holds what you type, and nothing from your data.",
        (
            "--site site --partner birch.card --pay 120k --currency EUR --out ash.offer",
            "--site site --partner ash.card --ask 80k --epsilon 10 --out birch.offer",
        ),
    ),
    Subcommand(
        "pilot agree",
        "FILE",
        pilot_options.AgreeOptions,
        "Work out the terms from both sites' offers.",
        "FILE is your partner's offer, or its gains. Both sites get the same terms and hash.",
        (
            "birch.offer --site site --partner birch.card --out terms",
            "birch.gains --site site --partner birch.card --out terms --json",
        ),
    ),
    Subcommand(
        "pilot sign",
        "TERMS",
        pilot_options.SignOptions,
        "Sign the terms with your site's key.",
        "TERMS is the terms.json that `agree` wrote.",
        (
            "terms/terms.json --site site --out ash.signature",
            "terms/terms.json --site site --out ash.signature --json",
        ),
    ),
    Subcommand(
        "pilot verify",
        "TERMS SIGNATURE...",
        pilot_options.VerifyOptions,
        "Check that both parties signed these terms.",
        "It needs no site, so anyone can run it.",
        (
            "terms/terms.json ash.signature birch.signature",
            "terms/terms.json ash.signature birch.signature --json",
        ),
    ),
    Subcommand(
        "pilot recommend",
        "",
        pilot_options.RecommendOptions,
        "List each user's best items, with all that you received.",
        "The lists hold items that are new to each user, under your own IDs.",
        ("--site site --out lists.csv", "--site site --control 0.5 --out lists.parquet"),
    ),
    Subcommand(
        "pilot export",
        "",
        pilot_options.ExportOptions,
        "Write a model that gives lists for any basket.",
        "It holds no customer. colgame.load_model serves it, and a shop system can import its "
        "table of related items.",
        ("--site site --out model", "--site site --exclude gone.txt --out model"),
    ),
    Subcommand(
        "pilot refresh",
        "DATA",
        pilot_options.RefreshOptions,
        "Take newer data at no cost, and measure each release again.",
        "DATA, your whole log up to now, replaces the site's. It is read as when you opened the "
        "site. Customers that it lacks are erased.",
        ("orders.csv --site site", "orders.csv --site site --json"),
        python_only=("party_column",),
    ),
    Subcommand(
        "pilot review",
        "",
        pilot_options.SiteOptions,
        "Check the gain on what was bought since the lists were made.",
        "It needs a refresh after `recommend` or `export`. The result stays on your site.",
        ("--site site", "--site site --json"),
    ),
    Subcommand(
        "pilot forget",
        "",
        pilot_options.PartnerCardOptions,
        "Delete a partner's releases, as terms ask at their end.",
        "Lists and models that you have written with them are yours to replace.",
        ("--site site --partner birch.card", "--site site --partner birch.card --json"),
    ),
    Subcommand(
        "pilot status",
        "",
        pilot_options.SiteOptions,
        "Show what was spent and received, and the next command.",
        "It changes nothing.",
        ("--site site", "--site site --json"),
    ),
    Subcommand(
        "plot",
        "CURVES...",
        options.PlotOptions,
        "Draw curves or the game played on them.",
        "CURVES are files that `colgame measure` wrote, folders that `colgame plan` wrote, or CSV "
        f"tables of gains. Several are overlaid, or get a row of panels each. {_ONE_OR_EACH}\n\n"
        "\b\n"
        "Kinds:\n"
        "  alone-together    each party's error, alone and together\n"
        "  epsilon           the mean gain against epsilon\n"
        "  gain-kept         the gain kept, against epsilon and measured risk\n"
        "  gains             each party's gain at every pair of levels\n"
        "  utilities         each party's utility, with deals and contract marked\n"
        "  frontier          the Pareto frontier\n"
        "  price-of-privacy  the Price of Privacy against the privacy weight\n"
        "  price-by-epsilon  the Price of Privacy against epsilon\n"
        "  price-map         the Price of Privacy over both parties' weights\n"
        "  map               the outcome at every pair of privacy weights\n"
        "  partner-size      the gain against an unseen partner's size",
        ("curves.json --out gains.png", "plan --kind map --size 17x8cm --out map.pdf"),
    ),
    Subcommand(
        "inspect",
        "FILE...",
        options.InspectOptions,
        "Show what the reader understood of a file.",
        "That is its format, columns, counts and assumptions. Given a file for each party, it says "
        "how well they fit together.",
        ("orders.csv", "ours.csv theirs.csv --item-map items.csv"),
        common=("table", "user_column", "item_column"),
    ),
    Subcommand(
        "coalitions",
        "RATINGS...",
        options.CoalitionOptions,
        "Gains, stable groups and payments for 2 to 12 parties.",
        "RATINGS is one file for each party, one file with --split or --party-column, or what "
        "--out saved, which is solved again without training. --out also draws the picture. "
        f"{_ONE_OR_EACH}\n\n"
        "With --learner mocha, kapuccino or multitask (whichever of the two validates better), "
        "the file is a table of features with a --party-column, as in `colgame multitask`.",
        ("a.csv b.csv c.csv --epsilon 3 --out groups", "groups --privacy-weight 0.5"),
        common=("split", "party_column", "epsilon", *_DECIDING),
    ),
    Subcommand(
        "vertical",
        "TABLE [PARTNER_TABLE]",
        options.VerticalOptions,
        "Measure vertical federated learning on two tables.",
        "TABLE holds the label, and PARTNER_TABLE other facts about some of the same users. Given "
        "one table, its columns and rows are dealt out to simulate a partner. Needs the 'neural' "
        f"extra. {_ONE_OR_EACH}",
        ("bank.csv shop.csv --label defaulted --id customer", "table.csv --overlap 0.3 --quick"),
        common=("label", "id", "quick", *_DECIDING),
        python_only=_NEED_ATTACKS,
    ),
    Subcommand(
        "compare",
        "RATINGS...",
        options.CompareOptions,
        "Compare pooling ratings with vertical federated learning.",
        "RATINGS is one file for each party, or one file whose items are dealt out, in halves "
        "unless you give --split. All methods are scored on the first party's held-out ratings. "
        f"Needs the 'neural' extra. {_ONE_OR_EACH}",
        ("ratings.csv --quick", "books.csv films.csv --overlap 0.5 --report compare.html"),
        common=("split", "overlap", "quick", *_DECIDING),
        python_only=_NEED_ATTACKS,
    ),
    Subcommand(
        "interactions",
        "TABLE",
        options.InteractionOptions,
        "Find the best model alone, and the feature pairs that matter.",
        "TABLE is a CSV or libFM file with a two-class label. OptInter chooses for each pair of "
        "columns whether to memorise, factorise or ignore it, and is compared with the usual "
        "click-through models. Needs the 'neural' extra.",
        ("clicks.csv --label clicked", "clicks.csv --partner-columns city,age --plot pairs.png"),
        common=("label", "partner_columns"),
    ),
    Subcommand(
        "multitask",
        "TABLE",
        options.MultitaskOptions,
        "Measure multi-task learning for parties whose data differ.",
        "TABLE holds all parties' rows, with the same columns. Each party's error is measured "
        "alone, with one pooled model, and with a model of its own that learns from similar "
        "parties: linear (MOCHA) or with a kernel (Kapuccino). The label may be classes or "
        "numbers.",
        (
            "table.csv --party-column site",
            "table.csv --party-column site --parties north,south --out curves.json",
        ),
        common=("label",),
    ),
    Subcommand(
        "nash",
        "GAME.nfg",
        EncodingOptions,
        "List the equilibria of a game in Gambit's .nfg format.",
        "For two players: every extreme equilibrium, in exact fractions, degenerate games "
        "included. For more players, or a game too large to search: the pure equilibria or, if two "
        "players have none, a mixed one.",
        ("game.nfg", "game.nfg --json"),
    ),
    Subcommand(
        "cache",
        "",
        options.CacheOptions,
        "Show or clear the checkpoints of finished work.",
        "They hold errors and settings, never your data. COLGAME_CACHE sets their folder, and "
        "--no-cache makes a run neither read nor write them.",
        ("", "--clear"),
    ),
)

COMMANDS = {command.name: command for command in _COMMANDS}
