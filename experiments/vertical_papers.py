"""ReFer's own regimes: is a rating 4 or more? On ML-1M dealt by genre, and on Douban.

python -m experiments.vertical_papers

The networks start from scratch and never fall back, as in the paper. 1,000 of ML-1M's users give
about as many rows as it has. Its published AUCs are from Table 3 (doi 10.1145/3626772.3657763).
"""

from dataclasses import replace

import numpy as np
import polars as pl

import colgame
from colgame.common.streams import stream
from colgame.data.parties import form_parties
from colgame.federated.one_thread import one_thread
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.methods import METHODS
from colgame.federated.vertical.networks import FACTORS
from colgame.federated.vertical.ratings import PartlyShared, ratings_trial
from colgame.federated.vertical.runs import predictions
from colgame.federated.vertical.trial import group_scores
from colgame.recsys.bayes.learner import Bayes
from colgame.recsys.learner import OwnRows, Recipe
from experiments.shared import RATING_SETS, data_file, markdown_table, publish

REPEATS, USERS = 2, 1000
FROM_SCRATCH = "local", "splitnn", "zero-fill", "fpd", "refer"
WITH_HEAD_START = "best-alone", "zero-fill"
PUBLISHED = {
    "ML-1M": ["0.7584", "0.7547", "0.7641", "0.7615", "0.7672"],
    "Douban": ["0.6818", "0.6534", "0.6804", "0.6828", "0.6934"],
}
# Two classes are noisier than five stars, so the search for a penalty starts higher.
FOR_CLASSES = replace(FACTORS, start=replace(FACTORS.start, penalty=5.0, penalty_step=1.5))


def by_genre():
    """Each party gets half of the genres, and each film goes to the party with more of its own."""
    films, random = pl.read_csv(data_file("ml-1m/genres.csv")), stream(0, "genres")
    genres = [text.split("|") for text in films["genres"]]
    names = random.permutation(sorted({name for some in genres for name in some}))
    sides = {name: 1 if place % 2 else -1 for place, name in enumerate(names)}
    leanings = [sum(map(sides.get, some)) + random.uniform(-0.5, 0.5) for some in genres]
    mine = pl.col("item").is_in(films["item"].filter(np.array(leanings) > 0).to_list())
    ratings = pl.read_csv(data_file(RATING_SETS["ML-1M"]))
    users = random.choice(np.unique(ratings["user"]), USERS, replace=False)
    ratings = ratings.filter(pl.col("user").is_in(users.tolist()))
    return ratings.filter(mine), ratings.filter(~mine)


def douban():
    return [pl.read_csv(data_file(f"douban/{name}.csv.gz")) for name in ("book", "music")]


def aucs(parties, repeat):
    source = parties.trial(0, repeat)

    def fit(rows, party=0):
        return Bayes().fit(Recipe(OwnRows(party, rows)), source.setup)

    trial = ratings_trial(source, fit(source.training[1], 1), fit)
    trial = replace(trial, problem=replace(trial.problem, binary=True))
    for names in (FROM_SCRATCH, WITH_HEAD_START):
        federation = Federation(
            replace(trial.problem, from_scratch=names is FROM_SCRATCH), trial.seed
        )
        federation.architecture = FOR_CLASSES
        for name in names:
            with one_thread():
                predicted = predictions(trial, federation.once(METHODS[name].load()), trial.test)
            yield group_scores(trial, predicted)[1][0, 0]


def row(title, frames, overlap):
    liked = (pl.col("rating") >= 4).cast(int)
    data = [colgame.read_ratings(frame.with_columns(liked), scale=(0, 1)) for frame in frames]
    parties = PartlyShared(**vars(form_parties(data, by="items")), overlap=overlap)
    found = np.array([list(aucs(parties, repeat)) for repeat in range(REPEATS)])
    print(title, found.round(4), sep="\n", flush=True)
    return [title, *(f"{auc:.4f}" for auc in found.mean(axis=0))]


def main():
    films = by_genre()
    rows = [
        *(row(f"ML-1M, overlap {overlap}", films, overlap) for overlap in (0.2, 0.6, 1)),
        ["Published, overlap 0.62", *PUBLISHED["ML-1M"], "", ""],
        row("Douban books with music", douban(), 1),
        ["Published", *PUBLISHED["Douban"], "", ""],
    ]
    header = ["AUC", *FROM_SCRATCH, "bayes alone", "zero-fill on bayes"]
    publish("evidence/papers.md", "refer", markdown_table(header, rows))


if __name__ == "__main__":
    main()
