import numpy as np
import polars as pl
import pytest

import colgame
from colgame.common.streams import stream
from colgame.curves.coalitions import LEAVE
from colgame.evaluation.runner import Workers
from colgame.federated.multitask.curves import profile_errors
from colgame.federated.multitask.methods import LANDMARKS, METHODS, MultitaskStudy, fit_group
from colgame.federated.multitask.parties import form_group, read_parties, split_party
from experiments.multitask_planted import planted_table


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("multitask") / "table.csv"
    planted_table(parties=3, rows=40).write_csv(path)
    return path


def coalition_errors(parties, members, *, levels=0.0, repeat, seed, kernel=None):
    """Indexed [member, variant]."""
    stays = np.isin(parties.names, members)
    study = MultitaskStudy(parties, LANDMARKS, 1, seed, Workers())
    return profile_errors(np.where(stays, levels, LEAVE), repeat, kernel, study).T[stays]


def by_name(result):
    return {method.name: method for method in result.methods}


@pytest.mark.slow
def test_kapuccino_wins_on_curved_related_tasks_and_finds_the_two_camps():
    table = planted_table(parties=6)
    result = colgame.multitask(table, party_column="party", landmarks=48)
    methods = by_name(result)
    assert methods.pop("Kapuccino").gain.low > 0
    assert all(method.excess.low > 0 for method in methods.values())
    assert methods["Pooled, kernel"].gain.high < 0
    signs = (-1.0) ** np.arange(6)
    assert (np.sign(result.resemblance) == np.outer(signs, signs)).all()
    assert str(result).startswith("Collaborating (Kapuccino) gains")
    assert result.to_frame().height == 6 * len(METHODS)


@pytest.mark.slow
def test_numbers_are_predicted_in_their_own_units():
    generator = stream(0, "numbers")
    inputs, party = generator.normal(size=(120, 3)), np.arange(120) % 3
    label = 1000 + 50 * inputs[:, 0] * (-1) ** party + 10 * generator.normal(size=120)
    table = pl.DataFrame(inputs).with_columns(party=party, label=label)
    result = colgame.multitask(table, party_column="party", repeats=2)
    assert result.metric == "rmse"
    assert 7 < by_name(result)["MOCHA"].error.mean < 14
    assert by_name(result)["Pooled, linear"].error.mean > 35
    assert "AUC" not in str(result)


@pytest.mark.slow
def test_labels_that_are_noise_are_not_called_a_gain():
    table = planted_table(parties=3, rows=50).with_columns(pl.col("label").shuffle(seed=0))
    text = str(colgame.multitask(table, party_column="party"))
    assert "within noise of working alone" in " ".join(text.split())


def test_five_repeats_test_each_row_once_and_never_train_on_it(table):
    parties = read_parties(table, party_column="party")
    splits = [split_party(parties, "1", repeat, seed=0) for repeat in range(5)]
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(40, 80))
    assert all(sorted([*train, *test]) == list(range(40, 80)) for train, test in splits)


def test_suppression_drops_training_rows_only(table):
    parties = read_parties(table, party_column="party")
    whole, cut = (form_group(parties, ["0", "1"], levels, 0, 0) for levels in ([0, 0], [0.5, 0]))
    assert np.bincount(cut.train.owners).tolist() == [16, 32]
    assert (cut.test.labels == whole.test.labels).all()


def test_test_rows_affect_neither_encoding_nor_tuning():
    table = planted_table(parties=2, rows=40)
    parties = read_parties(table, party_column="party")
    held = np.concatenate([split_party(parties, name, 0, 0)[1] for name in parties.names])
    shifted = table.with_columns(x0=pl.col("x0") + pl.Series(100 * np.isin(range(80), held)))
    first, second = (
        fit_group(form_group(data, data.names, [0, 0], 0, 0), METHODS[-1], 20)
        for data in (parties, read_parties(shifted, party_column="party"))
    )
    assert first.validation_error == second.validation_error
    assert (first.relationship == second.relationship).all()
    assert (first.predictions != second.predictions).any()


def test_a_party_alone_uses_nothing_of_the_others_and_suppresses_nothing():
    table = planted_table(parties=3, rows=40)
    changed = table.with_columns(x1=pl.col("x1") + 9 * pl.col("party"))
    first, second = (read_parties(frame, party_column="party") for frame in (table, changed))
    expected = coalition_errors(first, ["0"], repeat=1, seed=0)
    assert (coalition_errors(second, ["0"], levels=0.5, repeat=1, seed=0) == expected).all()
    assert coalition_errors(first, ["0"], repeat=1, seed=1)[0, 0] != expected[0, 0]


@pytest.mark.slow
def test_the_curves_feed_solve(cli, table, tmp_path):
    out, picture = tmp_path / "curves.json", tmp_path / "who.png"
    command = "multitask", table, "--party-column", "party", "--parties", "2,0", "--repeats", 2
    page = tmp_path / "page.html"
    printed = cli.json(*command, "--levels", 0.5, "--out", out, "--plot", picture, "--report", page)
    assert "Kapuccino" in page.read_text().split("</article>")[0]
    curves = colgame.load_curves(out)
    assert curves.parties == ("2", "0")
    assert curves.levels[0].tolist() == [0, 0.5]
    assert curves.together.tolist() == printed["curves"]["together"]
    assert (curves.together[..., 0, 0] != curves.together[..., 1, 1]).all()
    assert cli.json("solve", out)["verdict"] in ("collaborate", "alone")
    assert picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_awkward_tables_run_and_say_what_was_done(cli, tmp_path):
    path = tmp_path / "awkward.csv"
    row = pl.int_range(pl.len())
    planted_table(parties=4, rows=20).head(65).with_columns(
        label=pl.when(pl.col("party") == 0).then(0).otherwise("label"),
        x0=pl.when(row % 7 > 0).then("x0"),
        party=pl.when(row != 30).then("party"),
        colour=pl.when(row % 2 == 0).then(pl.lit("red")),
        constant=1.5,
    ).write_csv(path)
    text = cli.text("multitask", path, "--party-column", "party", "--repeats", 1, "--exact")
    assert "Parties left out for having fewer than 10 rows: '3'." in text
    assert "Rows left out for having no party: 1." in text
    assert "intervals from one split of the data" in " ".join(text.split())
    assert "nan" not in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label", "lable"], "Did you mean 'label'?"),
        (["--label", "party"], "also the label"),
        (["--parties", "0,9"], "'9' is not known"),
        (["--parties", "0"], "found 1"),
        (["--levels", "0.5"], "--parties 0,1"),
        (["--parties", "0,1", "--levels", "1"], "--levels: 1 is out of range"),
        (["--train-rows", "1"], "--train-rows"),
        (["--landmarks", "0"], "--landmarks"),
        (["--ignore", "x0,x1,x2,x3"], "no column is left"),
        (["--plot", "picture.bmp"], "png"),
    ],
)
def test_bad_input_is_one_clear_message(cli, table, options, message):
    assert message in cli.error("multitask", table, "--party-column", "party", *options)


def test_the_table_is_never_overwritten(cli, table):
    assert "also an input" in cli.error(
        "multitask", table, "--party-column", "party", "--out", table
    )


def test_the_exact_form_refuses_more_rows_than_it_can_hold():
    with pytest.raises(colgame.ColgameError, match="--exact: 3,200 training rows"):
        colgame.multitask(planted_table(2, 2000), party_column="party", exact=True)


@pytest.mark.slow
def test_related_models_help_people_with_few_activity_rows(real_data):
    options = {"party_column": "subject", "label": "activity", "positive": "sitting"}
    parties = read_parties(real_data("har/har66.csv.gz"), train_rows=30, **options)
    names = parties.names[:12]
    alone = [coalition_errors(parties, [name], repeat=0, seed=0, kernel=False) for name in names]
    together = coalition_errors(parties, names, repeat=0, seed=0, kernel=False)
    assert together[:, 0].mean() < 0.8 * np.concatenate(alone)[:, 0].mean()
