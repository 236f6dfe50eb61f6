"""Real pilots on public data: what they claim beside what comes, and how fast a model serves.

A control partner has the same rows with its item IDs shuffled. The noise is real and has no seed,
so no two runs give the same figures.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import colgame
from colgame.data.dataset import DAY
from colgame.data.forward import day_of
from colgame.data.synthetic import synthetic_events
from colgame.privacy.dates import cut_after
from experiments.shared import RATING_SETS, data_file, markdown_table, publish

PAGE = "evidence/pilot.md"
CAP, SEED = 10, 14
MARKETS = {"de": "uk", "fr": "uk", "uk": "ca", "ca": "uk"}  # each buys from the largest other
DEALT = {
    "Beauty": "dated/amazon-beauty.csv.gz",
    "Sports": "dated/amazon-sports.csv.gz",
    "Online Retail": "events/online-retail-events.csv.gz",
}
MARKET_PILOTS, DEALT_PILOTS, RATING_PILOTS = 5, 4, 5
ENDS = "mean", "low", "high"
COUNTS = {
    "like": "called useful",
    "served": "of those, in the lists",
    "junk": "shuffled: called useful",
    "holds": "projection held",
}


class Sites:
    """Sites in one folder, each with all of its ``catalogue`` declared."""

    def __init__(self, folder, **options):
        self.at, self.options = Path(folder).joinpath, {"max_epsilon": CAP, **options}

    def open(self, name, rows, catalogue):
        places = {"site": self.at(name), "out": self.at(f"{name}.card")}
        colgame.pilot_open(rows, name=name, catalogue=catalogue, **places, **self.options)

    def step(self, sender, receiver, **amounts):
        at, release = self.at, self.at(f"{sender}.release")
        card = at(f"{receiver}.card")
        colgame.pilot_send(site=at(sender), partner=card, out=release, yes=True, **amounts)
        return colgame.pilot_receive(release, site=at(receiver), partner=at(f"{sender}.card"))

    def review(self, name, rows):
        colgame.pilot_refresh(rows, site=self.at(name))
        return colgame.pilot_review(site=self.at(name))


def table_of(file):
    data = colgame.read_ratings(data_file(file))
    last = {"rating": data.values} if data.feedback == "ratings" else {"time": data.times}
    return pl.DataFrame({"user": data.users, "item": data.item_ids.gather(data.items), **last})


def dealt(rows, parts, rng):
    is_own = (rng.permutation(rows["user"].max() + 1) % parts == 0)[rows["user"]]
    return rows.filter(is_own), rows.filter(~is_own)


def shuffled(rows, rng):
    ids = rows["item"].unique().sort()
    return rows.with_columns(pl.col("item").replace(ids, ids.gather(rng.permutation(len(ids)))))


def dated_pilot(own, partner, rng):
    """All sites open before the buyer's last tenth, on which the lists are then reviewed."""
    end = int(own["time"].quantile(0.9)) // DAY * DAY
    logs = {"own": own, "later": own, "junk buyer": own, "like": partner, "recent": partner}
    with TemporaryDirectory() as folder:
        sites = Sites(folder)
        for name, log in {**logs, "junk": shuffled(partner, rng)}.items():
            sites.open(name, log.filter(pl.col("time") < end), log["item"].unique())
        first, last = (sites.step("like", "own", epsilon=one) for one in (3, CAP))
        junk = sites.step("junk", "junk buyer", epsilon=CAP)
        sites.step("recent", "later", epsilon=CAP, until=day_of(end - 1))
        review, recent = sites.review("own", own), sites.review("later", own)
    claim, ahead = last.assessment, first.assessment.exact.curve[-1]
    return {
        "bestsellers": claim.bestsellers,
        "alone": claim.alone,
        "reached": review.whole.alone,
        **ends(claimed=last.gain, reviewed=review.gain, fresh=fresh_gain(last), recent=recent.gain),
        "like": last.useful is True,
        "served": last.useful is True and bool(review.whole.partners),
        "junk": junk.useful is True,
        "holds": ahead.low <= last.gain.mean <= ahead.high,
    }


def with_margin(figures, key):
    mean, low, high = (100 * figures[f"{key} {end}"] for end in ENDS)
    return f"{mean:+.1f} ± {(high - low) / 2:.1f}"


def ends(**gains):
    return {f"{key} {end}": getattr(gain, end) for key, gain in gains.items() for end in ENDS}


def fresh_gain(received):
    return received.assessment.fresh or received.gain


def one_year(own, partner):
    """As in docs/how-to/pilot-year.md: a trial, recent data, and lists anew after half a year."""

    def until(log, day):
        return log.filter(pl.col("time") < cut_after(day) * DAY)

    with TemporaryDirectory() as folder:
        sites = Sites(folder)
        for name, log in {"own": own, "partner": partner}.items():
            sites.open(name, until(log, "2019-10-31"), log["item"].unique())
        claim = sites.step("partner", "own", epsilon=6)
        sites.step("partner", "own", epsilon=CAP, until="2019-10-31")
        for day in ("2020-04-30", "2020-10-31"):
            colgame.pilot_recommend(site=sites.at("own"))
            review = sites.review("own", until(own, day))
    scores = {"claimed": claim.assessment.together, "reached": review.whole.together}
    return scores | ends(claimed=fresh_gain(claim), reviewed=review.gain)


def year():
    seller, lines = table_of("markets/uk.csv.gz"), []
    for name in ("de", "fr"):
        own = table_of(f"markets/{name}.csv.gz")
        mean = pl.DataFrame([one_year(own, seller) for _ in range(MARKET_PILOTS)]).mean()
        mean = mean.row(0, named=True)
        scores = (f"{mean[key]:.3f}" for key in ("claimed", "reached"))
        gains = (with_margin(mean, key) for key in ("claimed", "reviewed"))
        lines.append([f"{name} from uk", MARKET_PILOTS, *scores, *gains])
    header = ["buyer", "pilots", "score claimed", "score reviewed", "gain claimed", "gain reviewed"]
    publish(PAGE, "pilot-year", markdown_table(header, lines))


def forward():
    rng, cases = np.random.default_rng(SEED), {}
    for buyer, seller in MARKETS.items():
        logs = [table_of(f"markets/{name}.csv.gz") for name in (buyer, seller)]
        cases[f"{buyer} from {seller}"] = [logs] * MARKET_PILOTS
    for name, file in DEALT.items():
        rows = table_of(file)
        cases[f"{name}, 1:8"] = [dealt(rows, 9, rng) for _ in range(DEALT_PILOTS)]
    lines, verdicts = [], []
    for name, pairs in cases.items():
        found = pl.DataFrame([dated_pilot(*pair, rng) for pair in pairs])
        mean = found.mean().row(0, named=True)
        scores = (f"{mean[key]:.3f}" for key in ("bestsellers", "alone", "reached"))
        gains = (with_margin(mean, key) for key in ("claimed", "reviewed", "fresh", "recent"))
        lines.append([name, len(pairs), *scores, *gains])
        verdicts.append([name, len(pairs), *(found[key].sum() for key in COUNTS)])
        print(lines[-1], verdicts[-1], f"{time.process_time():.0f} s", file=sys.stderr, flush=True)
    header = ["buyer", "pilots", "bestsellers", "alone", "alone, reviewed", "trial, claimed"]
    header += ["trial, reviewed", "recent, claimed", "recent, reviewed"]
    publish(PAGE, "pilot-forward", markdown_table(header, lines))
    publish(PAGE, "pilot-verdicts", markdown_table([*header[:2], *COUNTS.values()], verdicts))


def ratings():
    rng, rows, found = np.random.default_rng(SEED), table_of(RATING_SETS["ML-100K"]), []
    for _ in range(RATING_PILOTS):
        own, partner = dealt(rows, 2, rng)
        with TemporaryDirectory() as folder:
            sites = Sites(folder, protect="value")
            for name, half in (("own", own), ("like", partner), ("junk", shuffled(partner, rng))):
                sites.open(name, half, rows["item"].unique())
            first, last = (sites.step("like", "own", epsilon=5, share=one) for one in (0.25, 1))
            colgame.pilot_forget(site=sites.at("own"), partner=sites.at("like.card"))
            junk = sites.step("junk", "own", epsilon=5, share=0.25)
        [ahead] = [one for one in first.assessment.exact.curve if one.epsilon == 5]
        holds = ahead.low <= last.gain.mean <= ahead.high
        found.append([first.gain.mean, ahead.mean, last.gain.mean, first.useful is True])
        found[-1] += [junk.useful is True, holds]
    gains = (f"{100 * one:.2f}" for one in np.mean(found, axis=0)[:3])
    line = ["ML-100K", RATING_PILOTS, *gains, *np.sum(found, axis=0)[3:].astype(int)]
    header = ["data", "pilots", "a quarter", "all, projected", "all", "useful", "shuffled: useful"]
    publish(PAGE, "pilot-ratings", markdown_table([*header, "projection held"], [line]))


def serving():
    log, rng = (
        synthetic_events(users=60_000, items=20_000, events=500_000),
        np.random.default_rng(0),
    )
    with TemporaryDirectory() as folder:
        sites = Sites(folder)
        sites.open("shop", log, log.item_ids)
        model = colgame.load_model(
            colgame.pilot_export(site=sites.at("shop"), out=sites.at("m")).out
        )
    rates = []
    for size in (sizes := (0, 1, 5, 50)):
        baskets = [log.item_ids.gather(rng.choice(log.items, size)).to_list() for _ in range(3000)]
        start = time.process_time()
        for basket in baskets:
            model.recommend_for(basket)
        rates.append(f"{round(len(baskets) / (time.process_time() - start), -2):,.0f}")
    table = markdown_table(
        ["items in the basket", *map(str, sizes)], [["baskets a second", *rates]]
    )
    publish(PAGE, "pilot-serving", table)


if __name__ == "__main__":
    for part in (year, forward, ratings, serving):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
