"""Columns that give away the label or the person, and splits that keep people together."""

import numpy as np
import polars as pl
import pytest

import colgame
from colgame.data.checks.tables import table_findings
from colgame.data.people import People, people_in
from colgame.data.read_table import read_table
from colgame.data.target import read_target
from colgame.federated.interactions.study import split_rows
from colgame.federated.multitask.parties import form_group, read_parties, split_party
from colgame.federated.vertical.partnership import Columns, data_findings, deal_table, join_tables
from colgame.federated.vertical.trial import table_trial

ROWS = 600
X, NOISE, LUCK = np.random.default_rng(0).normal(size=(3, ROWS))
LABEL = (X + NOISE > 0.5).astype(int)
PERSON = np.random.default_rng(1).permutation(ROWS) // 10
TOSSES = np.random.default_rng(2).integers(2, size=ROWS)[PERSON]


def checked(source, label="label", positive=None, group=None):
    table = read_table(source)
    labels = read_target(table, label, positive).values
    return table_findings(table, table.frame.columns, labels, people_in(table, group), label=label)


LEAKS = {
    "copy": LABEL,
    "words": np.where(LABEL, "left", "stayed"),
    "a few slips": LABEL ^ (LUCK > 2),
    "blurred": LABEL + 0.1 * LUCK,
    "the score that was cut": X + NOISE,
    "an amount or zero": LABEL * np.exp(LUCK),
    "a repeating amount or zero": LABEL * np.round(50 * np.exp(LUCK)),
    "a date or nothing": [f"day {n}" if one else None for n, one in enumerate(LABEL)],
    "a number or nothing": [LUCK[n] if one else None for n, one in enumerate(LABEL)],
    "reasons": [f"{one}-{n % 4}" for n, one in enumerate(LABEL)],
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_column_that_gives_away_the_label(kind):
    [found] = checked(pl.DataFrame({"x": X, "outcome": LEAKS[kind], "label": LABEL}))
    assert (found.code, found.severity) == ("label-leak", "serious")
    assert "--ignore outcome." in found.remedy


@pytest.mark.parametrize("label", [X + NOISE, np.exp(2 * (X + NOISE))], ids=["plain", "skewed"])
def test_a_number_in_another_unit(label):
    [found] = checked({"x": X, "cents": np.round(100 * (X + NOISE)), "label": label})
    assert "--ignore cents." in found.remedy


def test_inspect_takes_the_advice_to_ignore():
    table = {"x": X, "k": LABEL, "label": LABEL}
    assert "--ignore k" in colgame.inspect(table, table=True).findings[0].remedy
    assert not colgame.inspect(table, table=True, ignore="k").to_dict()["warnings"]


def test_an_ignored_column_that_may_be_no_person_leaves_the_verdict():
    table = read_table({"x": X, "k": PERSON * 7919 % 1009, "label": TOSSES})
    [found] = table_findings(table, ["x"], TOSSES * 1.0, people_in(table, None), label="label")
    assert found.severity == "warning"
    assert "--ignore" not in found.remedy


@pytest.mark.parametrize("name", ["patient_nbr", "k"])
@pytest.mark.parametrize("spell", [lambda n: n * 7919 % 1009, lambda n: f"p{n}"])
def test_one_person_on_many_rows(name, spell):
    table = {name: [spell(n) for n in PERSON], "x": X, "label": TOSSES}
    [found] = checked(table)
    assert (found.code, found.severity) == ("repeated-entity", "serious")
    assert f"--group {name} " in found.remedy
    assert not checked(table, group=name)


@pytest.mark.parametrize("rows", [12, 40, 100, ROWS])
def test_strong_features_and_harmless_ids_raise_nothing(rows):
    table = {"id": range(ROWS), "user": PERSON, "age": np.round(40 + 10 * X), "x": X}
    assert not checked(pl.DataFrame({**table, "label": X + 0.4 * NOISE > 0}).head(rows))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "label", "positive"),
    [
        ("adult/adult.data", "c15", None),
        ("credit-default/credit.csv.gz", "default-payment-next-month", None),
        ("criteo-10k/train.tsv", "c1", None),
        ("frappe/frappe.test.libfm.gz", "label", None),
        ("har/har66.csv.gz", "activity", "laying"),
        ("landmine/landmine.csv.gz", "label", None),
    ],
)
def test_real_tables_raise_nothing(real_data, file, label, positive):
    assert not checked(real_data(file), label, positive)


PATIENTS = pl.DataFrame(
    {"id": range(ROWS), "who": PERSON, "site": np.arange(ROWS) % 3, "x": X, "label": TOSSES}
)


def are_apart(*sides):
    sets = [set(side.tolist()) for side in sides]
    return all(sets) and len(set().union(*sets)) == sum(map(len, sets))


@pytest.mark.parametrize("holder", ["one table", "own", "partner"])
def test_vertical_keeps_people_apart(holder):
    columns, sorted_people = (
        Columns("label", group="who"),
        PERSON[np.argsort(np.arange(ROWS).astype(str))],
    )
    if holder == "one table":
        options = {"partner_columns": ["who", "x"], "overlap": 0.6, "skew": 0, "seed": 0}
        partnership = deal_table(read_table(PATIENTS), columns, **options)
    else:
        own, partner = PATIENTS.drop("x"), PATIENTS.select("id", "who", "x")
        tables = (own, partner.drop("who")) if holder == "own" else (own.drop("who"), partner)
        partnership = join_tables(*map(read_table, tables), columns)
    assert (partnership.own.columns, partnership.partner.columns) == (("site",), ("x",))
    assert [one.code for one in data_findings(partnership)] == ["grouped-rows"]
    for repeat in range(3):
        trial = table_trial(partnership, 1.0, 0, repeat)
        problem = trial.problem
        for train in (problem.train, problem.partner_train):
            assert are_apart(*(sorted_people[r] for r in (train, problem.validation, trial.test)))


def test_interactions_keep_people_apart():
    for labels in (TOSSES, LABEL):
        splits = [split_rows(labels.astype(float), n, 3, 0, People(PERSON)) for n in range(3)]
        tests = [PERSON[test] for *_, test in splits]
        for train, validation, test in splits:
            assert are_apart(PERSON[train], PERSON[validation], *tests)
            assert set(labels[test]) == {0, 1}


def test_multitask_keeps_people_apart_across_parties_and_inner_folds():
    parties = read_parties(PATIENTS, party_column="site", group="who", ignore="id")
    assert parties.columns == ("x",)
    splits = [split_party(parties, name, 1, 0) for name in parties.names]
    assert are_apart(*(PERSON[np.concatenate(side)] for side in zip(*splits, strict=True)))
    train = form_group(parties, parties.names, [0, 0, 0], 1, 0).train
    folds = train.people.folds(np.argsort(train.labels), 3)
    assert are_apart(*(train.people.numbers[folds == fold] for fold in range(3)))


@pytest.mark.parametrize(
    ("group", "message"),
    [("label", "is also the label"), ("site", "has 1 people"), ("whom", "--group")],
)
def test_a_group_that_cannot_be_one(group, message):
    with pytest.raises(colgame.ColgameError, match=message):
        read_parties(PATIENTS, party_column="site", group=group)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "vertical --partner-columns outcome --methods splitnn --no-privacy --repeats 2",
        "interactions --models fm --repeats 1",
        "multitask --party-column site --repeats 1",
        "coalitions --party-column site --learner mocha --repeats 1",
    ],
)
def test_the_warning_leads_and_no_verdict_is_given(cli, tmp_path, command):
    name, *flags = command.split()
    table = pl.DataFrame({"site": np.arange(ROWS) % 2, "x": X, "outcome": LABEL, "label": LABEL})
    table.head(150).write_csv(path := tmp_path / "leak.csv")
    warning, *_ = lines = cli.text(name, path, *flags, "--jobs", 1).split("\n\n")
    assert "--ignore outcome" in warning
    assert ": the data is suspect" in next(x for x in lines if not x.startswith("Warning"))
    assert "label-leak" in [one["code"] for one in cli.json(name, path, *flags)["warnings"]]


@pytest.mark.slow
def test_no_more_than_all_of_a_loss_is_shed():
    table = {"own": NOISE[:150], "theirs": X[:150], "label": X[:150] > 0}
    options = {"overlap": 1, "repeats": 2, "methods": "splitnn", "privacy": False, "jobs": 1}
    standings = colgame.vertical(table, partner_columns="theirs", **options).standings
    assert standings["splitnn"].scores["all"].gain.high == 1
