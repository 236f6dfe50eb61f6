"""``colgame vertical``, from files to the answer."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch

import colgame
from colgame.data.read_table import read_table
from colgame.federated.vertical.methods import METHODS
from colgame.federated.vertical.partnership import Columns, deal_table, join_tables, label_findings
from colgame.federated.vertical.protected import protected
from colgame.federated.vertical.trial import table_trial
from colgame.report.page.any_result import page_of

SMALL = ("--methods", "zero-fill", "--repeats", 2)


def people(rows=600):
    random = np.random.default_rng(0)
    age, income, noise = random.normal(size=(3, rows))
    colour = random.choice(["red", "green", "blue"], rows)
    return pl.DataFrame(
        {
            "id": [f"u{number}" for number in range(rows)],
            "age": age,
            "colour": pl.Series(colour).scatter(range(0, rows, 9), None),
            "label": np.where(0.5 * age + 3 * income + noise > 0, "yes", "no"),
            "income": income,
            "noise": pl.Series(random.normal(size=rows)).scatter(range(0, rows, 7), None),
            "spend": 50 + 10 * age + noise,
        }
    )


@pytest.fixture
def files(tmp_path):
    """Writes two tables, by default with 400 of the first one's 500 users in common."""

    def write(own=None, partner=None):
        own = people()[:500].select("id", "age", "colour", "label") if own is None else own
        partner = people()[100:].select("id", "income", "noise") if partner is None else partner
        own.write_csv(tmp_path / "a.csv")
        partner.write_csv(tmp_path / "b.csv")
        return tmp_path / "a.csv", tmp_path / "b.csv"

    return write


@pytest.mark.slow
def test_a_telling_partner_is_worth_paying(cli, files, tmp_path, quick):
    curves = tmp_path / "curves.json"
    levels = "--levels", 0.5, "--partner-levels", 0.6, "--protect", "none"
    found = cli.json("vertical", *files(), *SMALL[:2], "--repeats", 3, *levels, "--out", curves)
    assert (found["users"], found["aligned_users"], found["verdict"]) == (500, 400, "partner helps")
    gains = {method["name"]: method["scores"]["all"]["gain"]["mean"] for method in found["methods"]}
    assert gains["zero-fill"] > 0.3 > 0.03 > gains["zero-fill, shuffled"]

    measured = colgame.load_curves(curves)
    assert measured.gains[0, 0, 0] == pytest.approx(gains["zero-fill"])
    assert (measured.gains[0, :, 1] < 0.6 * measured.gains[0, :, 0]).all()
    assert not measured.gains[1].any()
    assert found["advice"] == "collaborate"
    assert found["confirmation"]["gains"][0]["mean"] == pytest.approx(gains["zero-fill"], abs=0.1)
    assert found["confirmation"]["gains"][0]["mean"] != pytest.approx(gains["zero-fill"])
    assert "u1" not in curves.read_text()
    payment = colgame.solve(curves, privacy_weight=(0, 5)).side_payment
    assert (payment.payer, payment.low) == (0, pytest.approx(5))
    assert payment.high == pytest.approx(100 * measured.gains[0, :, 0].max())
    cli.text("plot", curves, "--kind", "gains", "--out", tmp_path / "gains.png")


@pytest.mark.slow
def test_a_limit_on_epsilon_picks_mechanisms_that_meet_it_and_gives_one_verdict(files, quick):
    paths = files(*(people(1200).select("id", *own) for own in (["age", "label"], ["income"])))
    result = colgame.vertical(*paths, methods="refer", repeats=2, max_epsilon=8, levels=1 / 9)
    assert result.curves.mechanisms == ("randomized-response", "score-response")
    assert result.curves.provenance["method"] == result.standings.best == "refer"
    assert result.curves.gains[0, 0, 0] == pytest.approx(
        result.standings["refer"].scores["all"].gain.mean
    )
    assert min(result.confirmation.levels) >= 1 / 9
    text = " ".join(str(result).split())
    assert text.startswith("Collaborate, with a payment from a.csv to b.csv")
    assert "measured again on 2 new splits" in text
    assert "Train alone" not in text

    money = {"value_per_percent": 7319, "privacy_weight": 483, "currency": "XTS"}
    solution = colgame.solve(result.curves, max_epsilon=8, **money)
    solution = solution.confirmed(solution.decision.deal, result.confirmation.gains)
    priced = replace(result, solution=solution, decision=solution.decision)
    assert "XTS would suit both" in " ".join(str(priced).split())
    for_partner = page_of(priced, "partner", "")
    assert result.decision.headline in for_partner
    assert for_partner == page_of(result, "partner", "")


@pytest.mark.slow
def test_a_limit_that_the_chosen_mechanism_cannot_meet_names_one_that_would(files, quick):
    options = {"partner_mechanism": "withholding", "partner_levels": 0, "levels": 0.2}
    result = colgame.vertical(*files(), methods="zero-fill", repeats=2, max_epsilon=5, **options)
    text = " ".join(str(result).split())
    assert (result.standings.verdict, result.advice) == ("partner helps", "alone")
    assert text.startswith("Train alone")
    assert "The mechanism score-response would." in text
    assert "The partner helps" not in text


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
def test_no_mechanism_meets_a_limit_for_a_numeric_label(cli, files):
    options = "--label", "spend", "--max-epsilon", 5, "--levels", 0, "--partner-levels", 0.2
    found = cli.json("vertical", files(people())[0], *SMALL, *options)
    assert (found["decision"]["nearest"], found["confirmation"]) == (None, None)
    assert found["advice"] != "collaborate"
    assert any("No mechanism does for a numeric label" in note for note in found["notes"])


@pytest.mark.slow
def test_a_useless_partner_is_called_that(files, quick):
    paths = files(partner=people().select("id", "noise"))
    result = colgame.vertical(*paths, methods="zero-fill", repeats=2, levels=0, partner_levels=0)
    text = " ".join(str(result).split())
    assert "Nothing clearly beats training alone" in text
    assert "do not pay on the strength of these curves" in text
    found = result.to_dict()
    assert [warning["code"] for warning in found["warnings"]] == ["no-clear-gain"]
    assert found["solution"]["warnings"] == found["warnings"]


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
def test_one_table_needs_no_flags(cli, files, tmp_path):
    text = cli.text("vertical", files(people())[0], "--plot", tmp_path / "gains.png")
    assert all(name in text for name in METHODS if name != "optinter")
    assert "self-training was left out" in text
    assert "The partner is simulated" in text
    assert "Fell back" in text
    assert "Predicting label = yes" in text
    assert (tmp_path / "gains.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_both_gain_where_both_have_labels(files, quick):
    own, partner = people().select("id", "age", "label"), people().select("id", "income", "spend")
    options = {"methods": "zero-fill", "repeats": 2, "levels": 0, "partner_levels": 0.9}
    result = colgame.vertical(*files(own, partner), partner_label="spend", **options)
    curves = result.curves
    assert curves.metric == "log loss and rmse"
    assert curves.alone[:, 1].mean() == pytest.approx(10, rel=0.2)
    assert (curves.gains[:, 0, 0] > 0.4).all()
    assert (curves.gains[:, 0, 1] < 0.2).all()
    assert all("embeddings of its features" in own[0].shares for own in curves.guarantees)
    assert (result.solution.game_recommendation, result.decision.deal) == ("collaborate", None)
    assert result.to_frame().height == 6 * 3


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
@pytest.mark.parametrize("withholder", ["levels", "partner_levels"])
def test_a_party_withholds_the_same_users_in_both_tasks(files, withholder, messages, monkeypatch):
    own = people()[:500].select("id", "age", "label")
    partner = people()[100:].select("id", "income", "spend")
    asked = []
    monkeypatch.setattr("colgame.federated.vertical.fallback.EVIDENCE", -1e9)

    def recording(*arguments):
        messages.clear()
        predict = protected(*arguments)
        predict(torch.arange(500))
        asked.append(torch.cat([sent for kind, sent in messages if kind == "request"]).numpy())
        return predict

    monkeypatch.setattr("colgame.federated.vertical.grid.protected", recording)
    options = {"methods": "zero-fill", "repeats": 2, "levels": 0, "partner_levels": 0}
    options |= {"mechanism": "withholding", withholder: 0.6}
    colgame.vertical(*files(own, partner), partner_label="spend", **options)
    # Requests name rows of the other table. Two tasks, two repeats and two levels make eight cells.
    for first, second in zip(asked[1:4:2], asked[5:8:2], strict=True):
        users = set(partner["id"].sort()[first])
        assert users == set(own["id"].sort()[second])
        assert len(users) / 400 == pytest.approx(0.4, abs=0.08)


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
def test_gains_are_against_the_better_model_alone():
    frame = people(300).drop("spend")
    options = {"methods": "zero-fill", "repeats": 2, "privacy": False}
    standings = colgame.vertical(
        frame, partner_columns="noise", alone="optinter", **options
    ).standings
    alone = {e.name: e.scores["all"].error.mean for e in standings.entries if e.role == "alone"}
    assert "optinter" in alone
    assert standings.baseline == min(alone, key=alone.get) != "local"  # which had only two steps
    assert standings["local"].scores["all"].gain.mean < 0


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
def test_the_seed_decides_the_result_and_the_order_of_rows_does_not():
    def errors(frame, seed):
        result = colgame.vertical(frame, methods="zero-fill", repeats=2, privacy=False, seed=seed)
        return result.to_frame()["error"].to_list()

    assert errors(people(), 1) == errors(people().reverse(), 1) != errors(people(), 2)


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
@pytest.mark.parametrize(
    ("options", "positive", "said"),
    [
        ("", "yes", ["'label' is taken to be 'yes', not 'no'. Change that with --positive."]),
        ("--partner-label label", "yes", ["Change that with --positive."]),
        ("--positive no", "no", []),
        ("--label tier", None, ["by RMSE. If they name classes, choose one with --positive."]),
        ("--label tier --positive 2", "2", []),
        ("--label spend", None, []),
        ("--partner-label tier", "yes", ["with --positive.", "one with --partner-positive."]),
        ("--partner-label tier --partner-positive 0", "yes", ["with --positive."]),
    ],
)
def test_the_notes_say_what_was_assumed_about_the_labels(cli, files, options, positive, said):
    table = files(people().with_columns(tier=pl.int_range(pl.len()) % 3))[0]
    found = cli.json("vertical", table, *SMALL, "--no-privacy", *options.split())
    assert (found["positive"], found["metric"]) == (positive, "log loss" if positive else "rmse")
    notes = [note for note in found["notes"] if "positive" in note]
    assert all(note.endswith(end) for note, end in zip(notes, said, strict=True))


@pytest.mark.slow
@pytest.mark.parametrize(("positive", "shared"), [(None, True), ("yes", True), ("no", False)])
def test_the_partners_labels_serve_only_the_same_class(files, positive, shared):
    tables = [read_table(path) for path in files(people()[:400], partner=people())]
    columns = Columns("label", partner_label="label", partner_positive=positive)
    partnership = join_tables(*tables, columns)
    labels = table_trial(partnership, 1.0, 0, 0).problem.partner_labels
    assert np.isfinite(labels).any() == shared
    assert any(one.code == "two-tasks" for one in label_findings(partnership)) != shared


def test_test_rows_are_kept_from_the_methods_and_used_once(files):
    tables = [read_table(path) for path in files(partner=people())]
    partnership = join_tables(*tables, Columns("label", partner_label="label"))
    assert "label" not in partnership.partner.columns
    trials = [table_trial(partnership, 1.0, 0, repeat) for repeat in range(5)]
    assert sorted(np.concatenate([trial.test for trial in trials])) == list(range(500))
    for trial in trials:
        problem, partner_rows = trial.problem, trial.problem.links[trial.test]
        assert np.isnan(problem.labels[trial.test]).all()
        assert np.isnan(problem.partner_labels[partner_rows]).all()
        assert not np.isin(trial.test, np.r_[problem.train, problem.validation]).any()
        assert not np.isin(partner_rows, problem.partner_train).any()


@pytest.mark.parametrize(
    ("overlap", "skew", "lean"), [(0.25, 0, 0), (0.5, 0.5, 0.8), (0.5, 1, 1.6)]
)
def test_a_simulation_has_the_overlap_and_skew_asked_for(overlap, skew, lean):
    table = read_table(people(5000))
    options = {"partner_columns": ["income"], "overlap": overlap, "skew": skew, "seed": 0}
    partnership = deal_table(table, Columns("label"), **options)
    aligned, held = partnership.links >= 0, partnership.own.held
    age = partnership.own.table.numbers("age")
    assert (held.sum(), aligned.sum()) == (4000, 4000 * overlap)
    assert age[aligned].mean() - age[held & ~aligned].mean() == pytest.approx(lean, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("own", "partner", "message"),
    [
        (pl.concat([people(), people()[3:4]]), None, "duplicate IDs, 1 in all, such as 'u3'"),
        (None, pl.concat([people(), people()]), "b.csv, column 'id': duplicate IDs"),
        (None, people().with_columns(pl.col("id").str.to_uppercase()), "no ID in common"),
        (people().with_columns(label=pl.lit("no")), None, "every label is 'no'"),
        (people().with_columns(label="colour"), None, "3 classes"),
        (people().with_columns(label=pl.col("id") == "u9"), None, "the rarer class has 1 rows"),
        (people().drop("id"), None, "Name the one to join on with --id"),
        (people()[:120], None, "only 20 users"),
        (None, people().select("id", "label"), "b.csv: no column is left"),
    ],
)
def test_bad_tables_get_one_clear_error(cli, files, own, partner, message):
    assert message in cli.error("vertical", *files(own, partner))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label lable", "Did you mean 'label'?"),
        ("--ignore agee", "Did you mean 'age'?"),
        ("--methods fedmx", "Did you mean 'fedmix'?"),
        ("--methods local", "no federated method"),
        ("--methods self-training", "needs shared users without a label"),
        ("--alone jpl", "--alone: 'jpl' is not known"),
        ("--partner-positive yes", "--partner-positive needs --partner-label"),
        ("--partner-label id", "as in --partner-positive 'u100'"),
        ("--overlap 0.3", "--overlap deals out a single table"),
        ("--labelled 0", "--labelled: 0.0 is out of range"),
        ("--repeats 1", "--repeats: 1 is out of range"),
        ("--mechanism fixed-encoder", "for a party without labels"),
        ("--partner-mechanism randomized-response", "b.csv has none"),
        ("--partner-levels 2", "--partner-levels: 2 is outside"),
        ("--partner-mechanism private-encoder --partner-levels 0.99", "nothing but noise"),
        ("--privacy-weight -1", "negative"),
        ("--no-privacy --levels 0.1", "--levels needs what --no-privacy leaves out"),
        ("--plot gains.bmp", "'bmp' is not known"),
    ],
)
def test_bad_options_get_one_clear_error(cli, files, options, message):
    assert message in cli.error("vertical", *files(), *options.split())


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
def test_an_encoding_can_be_named(cli, tmp_path):
    text = people(200).rename({"label": "győz"}).write_csv()
    (path := tmp_path / "table.csv").write_bytes(text.encode("iso-8859-2"))
    options = "--label", "győz", "--encoding", "iso-8859-2", "--no-privacy"
    assert cli.json("vertical", path, *SMALL, *options)["label"] == "győz"


def test_help_names_every_method(cli):
    text = "".join(cli.text("vertical", "--help").split())
    assert all(name in text for name in METHODS)
