"""Two parties' files, as they come: copies of people, other item IDs, other scales."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import colgame
from colgame.data.checks.fit import check_fit
from colgame.data.meeting import read_together
from colgame.data.parties import form_parties
from colgame.data.reading.canonical import only
from colgame.data.synthetic import synthetic_ratings

QUICK = {"repeats": 2, "tune": False, "jobs": 1}


@pytest.fixture(scope="module")
def halves():
    whole = synthetic_ratings(users=400, items=250, ratings=14_000)
    frame = pl.DataFrame({"user": whole.users, "item": whole.items, "rating": whole.values})
    return frame.filter(pl.col("user") < 200), frame.filter(pl.col("user") >= 200)


def codes(result):
    return [one.code for one in result.findings if one.is_warning]


def renamed(frame):
    return frame.with_columns(pl.col("user") + 5000)


def other_items(frame):
    return frame.with_columns((pl.col("item") * 37 + 11) % 250)


def thumbs(frame):
    return frame.with_columns((pl.col("rating") > 3).cast(pl.Int8))


def parties_of(*frames, **options):
    return form_parties(read_together(frames, options))


def test_honest_halves_raise_nothing(halves):
    assert not codes(parties_of(*halves))
    for users in (3, 10, 40):
        assert not codes(parties_of(*(h.filter(pl.col("user") % 200 < users) for h in halves)))


@pytest.mark.parametrize("feedback", ["ratings", "events"])
def test_copies_under_other_ids_are_treated_as_under_equal_ones(halves, feedback):
    ours, theirs = halves
    copied = ours.filter(pl.col("user") < 40)
    for users in (copied, renamed(copied)):
        parties = parties_of(ours, pl.concat([theirs, users]), feedback=feedback)
        assert codes(parties) == ["duplicate-users"]
        assert np.sum(parties.twins != np.arange(len(parties.twins))) == len(copied)


def test_near_copies_share_their_fate_even_where_the_value_changed(halves):
    ours, theirs = halves
    near = renamed(ours.sample(fraction=0.8, seed=0)).with_row_index()
    near = near.with_columns(
        rating=pl.when(pl.col("index") % 7 == 0).then(pl.col("rating") % 5 + 1).otherwise("rating")
    )
    parties = parties_of(ours, pl.concat([theirs, near.drop("index")]))
    assert np.sum(parties.twins != np.arange(len(parties.twins))) == pytest.approx(len(near), 0.02)


def test_lookalikes_within_each_party_excuse_those_between_them():
    rng = np.random.default_rng(0)
    bundles = rng.choice(500, (30, 12))
    users = np.repeat(np.arange(300), 12)
    logs = [(users + shift, bundles[rng.integers(30, size=300)].ravel()) for shift in (0, 300)]
    assert not codes(parties_of(*logs))


@pytest.mark.slow
def test_nothing_is_gained_from_copies(halves):
    ours = halves[0]
    curves = colgame.measure(ours, renamed(ours), levels=[0.5], repeats=2, jobs=1)
    assert curves.gains[:, 0, 0].max() < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("columns", [("ours", "theirs"), ("theirs", "ours")])
@pytest.mark.parametrize("header", [True, False])
def test_an_item_map_undoes_other_ids(halves, tmp_path, columns, header):
    ours, theirs = halves
    assert codes(parties_of(ours, other_items(theirs))) == ["item-mismatch"]
    pairs = pl.DataFrame({"ours": range(250), "theirs": (np.arange(250) * 37 + 11) % 250})
    pairs.select(columns).write_csv(path := tmp_path / "map.csv", include_header=header)
    mapped = parties_of(ours, other_items(theirs), item_map=path)
    assert mapped.fingerprint() == parties_of(ours, theirs).fingerprint()


def test_an_item_map_counts_what_does_not_fit(tmp_path):
    ours = ["u", "u", "v"], ["a", "b", "c"], [1, 2, 3]
    theirs = ["w"] * 5, ["x", "y", "z", "q", "c"], [1, 2, 3, 2, 1]
    (path := tmp_path / "map.csv").write_text("a,x\nb,y\nb,z\nc,q\na,q\nd,x\n")
    _, mapped = read_together([ours, theirs], {"item_map": path})
    assert mapped.item_ids.is_in(["a", "b", "c"]).to_list() == [False, True, True]
    [note] = (one.message for one in mapped.findings if one.code == "item-map")
    assert "matches 4 of the 5 items" in note
    assert "unmatched: 1; many-to-one, merged: 2; one-to-many, first match taken: 1" in note


def test_among_three_only_the_odd_party_is_named_and_mapped(halves):
    ours, theirs = halves
    frames = ours, theirs.head(3500), other_items(theirs.tail(3400))
    [found] = (one for one in parties_of(*frames, names="A,B,C").findings if one.is_warning)
    assert "A and C" in found.message
    assert not codes(parties_of(*frames, item_map={n: (n * 37 + 11) % 250 for n in range(250)}))


def shoppers(seed, shares):
    """Each of 600 users takes 8 items, all from one of 6 aisles."""
    rng, aisles = np.random.default_rng(seed), shares.reshape(6, -1)
    items = [
        20 * (n % 6) + rng.choice(20, 8, replace=False, p=aisles[n % 6] / aisles[n % 6].sum())
        for n in range(600)
    ]
    users = np.repeat(np.arange(600), 8) + 1000 * seed
    return pl.DataFrame({"user": users, "item": np.concatenate(items)})


@pytest.mark.slow
def test_logs_are_judged_by_the_items_that_go_together():
    ours, theirs = (shoppers(seed, np.ones(120)) for seed in (1, 2))
    assert not codes(parties_of(ours, theirs))
    assert colgame.inspect(ours, theirs).pairs[0].affinity_correlation > 0.9
    other = theirs.with_columns(pl.col("item") * 37 % 120)  # popularity is flat, and shows nothing
    [found] = (one for one in parties_of(ours, other).findings if one.is_warning)
    assert (found.code, found.severity) == ("item-mismatch", "serious")
    assert not codes(parties_of(ours, other, item_map={n: n * 37 % 120 for n in range(120)}))
    promoted = np.random.default_rng(0).lognormal(0, 0.6, (2, 120))
    assert not codes(parties_of(shoppers(1, promoted[0]), shoppers(2, promoted[1])))


def test_a_reversed_scale_is_seen_and_turned_round(halves):
    ours, theirs = halves
    inverted = theirs.with_columns(rating=6 - pl.col("rating"))
    assert codes(parties_of(ours, inverted)) == ["item-mismatch"]
    assert "--scale 0:4,4:0." in " ".join(
        parties_of(*(one.with_columns(pl.col("rating") - 1) for one in (ours, inverted))).notes
    )
    turned = parties_of(ours, inverted, scale="1:5,5:1")
    assert np.array_equal(turned.rows.values, parties_of(ours, theirs).rows.values)


def test_a_party_column_is_checked_and_converted_too(halves):
    parts = halves[0], thumbs(halves[1]).cast({"rating": pl.Float32})
    both = pl.concat(part.with_columns(shop=pl.lit(n)) for n, part in zip("ab", parts, strict=True))
    assert codes(colgame.inspect(both, party_column="shop")) == ["scale-mismatch"]
    assert not codes(parties_of(both, party_column="shop", scale=[(1, 5), (0, 1)]))


@pytest.mark.slow
def test_mechanisms_act_and_guarantees_are_stated_on_the_senders_scale(halves):
    frames, seen = (halves[0], thumbs(halves[1])), set()
    assert codes(parties_of(*frames)) == ["scale-mismatch"]

    class Spy:
        def protect(self, values, level, scale, rng):
            seen.add((scale.low, scale.high, scale.steps, *np.unique(values)))
            return values

    options = {"scale": "1:5,0:1", "protocol": "exchange", **QUICK}
    assert not codes(colgame.measure(*frames, mechanism=Spy(), levels=[0.5], **options))
    assert seen == {(1, 5, 5, 1, 2, 3, 4, 5), (0, 1, 2, 0, 1)}
    stated = colgame.measure(*frames, epsilons=[2], **options).guarantees
    assert [own[1].shares[-6:] for own in stated] == ["1 to 5", "0 to 1"]
    answers = colgame.measure(*frames, mechanism="randomized-response", epsilons=[2], **options)
    assert "with 12% changed" in answers.guarantees[1][1].shares  # 1 / (1 + e^2)


@pytest.mark.slow
def test_names(halves):
    options = {"names": "Us, Them", "levels": [0.5], **QUICK}
    for sources, more in [(halves, {}), (halves[:1], {}), (halves[:1], {"partner_size": 1})]:
        assert colgame.measure(*sources, **options, **more).parties == ("Us", "Them")


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (2, {"names": "A"}, "1 were given for 2 parties"),
        (1, {"names": "A,B,C"}, "3 were given for 2 parties"),
        (2, {"names": "A,A"}, "different names"),
        (2, {"scale": "1:5,0:1,0:9"}, "3 were given for 2 parties"),
        (2, {"scale": "1:5,1:1"}, "--scale: cannot use"),
        (2, {"scale": "1:5,0:1"}, "outside --scale 0:1"),
        (1, {"scale": "1:5,0:1"}, "needs each party's own data"),
        (1, {"item_map": {1: 2}}, "needs each party's own data"),
        (2, {"item_map": {"a": "b"}}, "no entry joins"),
        (2, {"item_map": {"ids": [1, 2]}}, "needs two columns"),
    ],
)
def test_options_that_cannot_be_met(halves, count, options, message):
    with pytest.raises(colgame.ColgameError, match=message):
        parties_of(*halves[:count], **options)


@pytest.mark.slow
def test_inspect_says_how_well_two_files_fit(cli, halves, tmp_path):
    frames = *halves, other_items(halves[1]), halves[1].with_columns(pl.col("item") + 999)
    ours, *others = paths = [tmp_path / f"{number}.csv" for number in range(4)]
    for frame, path in zip(frames, paths, strict=True):
        frame.write_csv(path)
    honest, *suspects = (cli.json("inspect", ours, other) for other in others)
    assert not honest["warnings"]
    assert honest["pairs"][0]["mean_correlation"] > 0.8
    assert [[one["code"] for one in s["warnings"]] for s in suspects] == [["item-mismatch"]] * 2
    assert "do not fit" in cli.text("inspect", ours, others[1])


@pytest.mark.slow
def test_suspect_data_gets_no_verdict_now_or_when_solved_again(cli, halves, tmp_path):
    ours, theirs, folder = tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "plan"
    halves[0].write_csv(ours), other_items(halves[1]).write_csv(theirs)
    flags = ["--repeats", 2, "--no-tune", "--jobs", 1, "--mechanism", "suppression"]
    texts = [cli.text("plan", ours, theirs, *flags, "--names", "A,B", "--out", folder)]
    texts += [cli.text("measure", ours, theirs, *flags, "--out", tmp_path / "c.json")]
    texts += [cli.text("solve", stored) for stored in (folder, tmp_path / "c.json")]
    for text in texts:
        assert text.index("--item-map") < text.index(": the data is suspect")
        assert "The chance that" not in text
    page = (folder / "report.html").read_text()
    assert page.index("Warning: equal IDs") < page.index("<h1") < page.index("Do not sign yet</h1>")
    assert page.index("</article>") < page.index("--item-map")
    assert "The chance that" not in page
    assert cli.json("solve", tmp_path / "c.json")["confidence"] is None


def split_in_two(data, is_first):
    return [only(data, is_first[data.users] == side) for side in (True, False)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "file",
    [
        "ml-100k/u.data",
        "ml-latest-small/ratings.csv",
        "movietweetings/ratings.dat",
        "jester5k/ratings.csv.gz",
        "douban/book.csv.gz",
        "douban/music.csv.gz",
        *(f"events/{name}.csv.gz" for name in ("amazon-games", "diginetica", "tafeng")),
        "events/online-retail-events.csv.gz",
    ],
)
def test_real_data_raises_no_alarm(real_data, file):
    data = colgame.read_ratings(real_data(file))
    assert "outlier-values" not in codes(data)
    is_first = np.random.default_rng(0).random(len(data.user_ids)) < 0.5
    assert not check_fit("ab", split_in_two(data, is_first), "users").findings


@pytest.mark.slow
def test_real_ids_off_by_one_are_seen(real_data):
    frame = pl.read_csv(real_data("ml-100k/u.data"), separator="\t", has_header=False)
    user, item = map(pl.col, frame.columns[:2])
    ours, theirs = frame.filter(user % 2 == 0), frame.filter(user % 2 == 1).with_columns(item - 1)
    names = dict(zip(frame.columns, ("user", "item", "rating", "time"), strict=True))
    for feedback in ("ratings", "events"):
        parties = parties_of(ours.rename(names), theirs.rename(names), feedback=feedback)
        assert codes(parties) == ["item-mismatch"]


@pytest.mark.slow
def test_partners_of_another_age_or_gender_raise_no_alarm(real_data):
    data = colgame.read_ratings(real_data("ml-1m/ratings.csv.gz"))
    lines = real_data("ml-1m/users.dat").read_text().splitlines()
    people = np.array([line.split("::")[1:3] for line in lines])[data.user_ids.cast(int) - 1]
    for is_first in (people[:, 0] == "F", people[:, 1].astype(int) < 25):
        assert not check_fit("ab", split_in_two(data, is_first), "users").findings
    events = split_in_two(replace(data, feedback="events"), people[:, 1] == "56")
    assert not check_fit("ab", events, "users").findings
