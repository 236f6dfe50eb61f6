"""The flags of the commands that train on ratings or events."""

import click

from colgame.cli.output import bundle, cache_option, seed_option

party_options = bundle(
    click.option("--split", metavar="A:B", help="Sizes, where one file is split.  [default: 1:1]"),
    click.option(
        "--by", metavar="users|items", help="What each party has to itself.  [default: users]"
    ),
    click.option(
        "--holdout",
        metavar="random|time",
        help="Test on random rows, or on each user's latest.  [default: random]",
    ),
)

metric_option = click.option(
    "--metric",
    metavar="rmse|mae|ndcg@K|recall@K",
    help="What is tuned and scored.  [default: rmse; for events, ndcg@10]",
)

shared_items_option = click.option(
    "--shared-items",
    type=int,
    metavar="K",
    help="For how many items co-occurrence releases pairs.  [default: from its noisy counts]",
)

level_options = bundle(
    click.option(
        "--levels",
        metavar="P,P,...",
        help="Privacy levels from 0 (none) to 1; P,P:P gives each party its own.  [default: "
        "suited to the mechanism]",
    ),
    click.option("--epsilons", metavar="E,E,...", help="The levels as epsilons, such as inf,5,3."),
    shared_items_option,
)

worker_options = bundle(
    click.option("--jobs", type=int, help="Cores to use.  [default: all]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead."),
    cache_option,
)

run_options = bundle(
    click.option("--repeats", type=int, help="New splits of the same data.  [default: 5]"),
    click.option(
        "--learner",
        metavar="NAME",
        help="sgd, als, bayes or surprise:NAME; for events ease, ials or popularity.  [default: "
        "sgd; for events, ease]",
    ),
    click.option("--factors", type=int, help="Latent factors.  [default: the learner's]"),
    click.option("--epochs", type=int, help="Passes over the data.  [default: the learner's]"),
    click.option(
        "--tune/--no-tune", default=None, help="Tune on validation rows.  [default: tune]"
    ),
    seed_option,
    worker_options,
)
