from dataclasses import replace

import numpy as np
import pytest

from colgame.common.errors import ColgameError
from colgame.curves.file import load_curves
from colgame.data.parties import form_parties
from colgame.data.read_ratings import read_ratings
from colgame.data.synthetic import synthetic_ratings
from colgame.privacy.mechanisms import MECHANISMS, choose_mechanism
from colgame.recsys.sgd import Sgd
from colgame.simulation.designs import design_of, measure_designs
from colgame.simulation.simulator import Simulator, read_procedure
from colgame.simulation.unseen.estimate import estimate_curves
from colgame.simulation.unseen.partner import ESTIMATORS, Partner, pessimistic_case

pytestmark = pytest.mark.slow

OWN = synthetic_ratings(users=200, items=150, ratings=8000)
RUN = read_procedure(repeats=3, tune=False, jobs=1)


def design(protocol="joint", levels=(0.0, 0.5), mechanism="suppression"):
    return design_of(choose_mechanism(mechanism), protocol, levels)


def estimate(partner, one=None, own=OWN, run=RUN, **options):
    return estimate_curves(own, [one or design()], [partner], run, **options)[0][0]


def users_between(data, low, high):
    part = data.subset((low <= data.users) & (data.users < high))
    return read_ratings((part.users, part.items, part.values), scale=data.scale)


@pytest.mark.parametrize("protocol", ["joint", "exchange"])
def test_the_interval_holds_the_gain_with_a_hidden_partner(protocol):
    data = synthetic_ratings(users=900, items=200, ratings=36_000, seed=1)
    own, hidden = users_between(data, 0, 300), users_between(data, 300, 900)
    with Simulator(form_parties([own, hidden]), replace(RUN, repeats=8)) as simulator:
        [truth] = measure_designs(simulator, [design(protocol)])
    curves = estimate(Partner(2), design(protocol), own, replace(RUN, repeats=5))
    assert np.mean(np.abs(curves.gains - truth.gains) <= curves.gain_margins) >= 0.8
    assert curves.gain(0, 0, 0).low > truth.gains[0, 0, 0] / 2


def test_the_plain_method_is_the_own_data_split_in_that_ratio():
    with Simulator(form_parties([OWN], split="1:2"), RUN) as simulator:
        [split] = measure_designs(simulator, [design()])
    np.testing.assert_array_equal(estimate(Partner(2, estimator="plain")).together, split.together)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("by", ["users", "items"])
def test_a_partner_that_differs_gives_less(estimator, by):
    central = Partner(1, estimator=estimator)
    changes = [{"item_overlap": 0.5}, {"user_overlap": 0.5}, {"taste_shift": 0.3}]
    others = [pessimistic_case(central), *(replace(central, **change) for change in changes)]
    rows = estimate_curves(OWN, [design()], [central, *others], RUN, by=by)
    best, *worse = (row[0].gains[:, 0, 0].mean() for row in rows)
    assert max(worse) < best


def test_more_sizes_take_no_more_training_and_a_larger_partner_gives_more(monkeypatch):
    fits, train = [], Sgd.fit_many
    monkeypatch.setattr(Sgd, "fit_many", lambda *given: fits.append(len(given[1])) or train(*given))
    run = replace(RUN, workers=replace(RUN.workers, cache=False))
    estimate(Partner(2), run=run)
    for_one = sum(fits)
    rows = estimate_curves(OWN, [design()], [Partner(size) for size in (0.25, 1, 4)], run)
    assert sum(fits) == 2 * for_one > 0
    yours, theirs = np.diff([row[0].gains[:, 0, 0] for row in rows], axis=0).T
    assert (yours > 0).all()
    assert (theirs < 0).all()


@pytest.mark.parametrize("protocol", ["joint", "exchange"])
def test_a_cell_does_not_depend_on_the_other_levels(protocol):
    partner = pessimistic_case(Partner(3))
    few, many = (estimate(partner, design(protocol, one)) for one in [(0, 0.5), (0, 0.2, 0.5)])
    np.testing.assert_allclose(few.gains, many.gains[:, ::2, ::2], atol=1e-6)
    np.testing.assert_allclose(few.gain_margins, many.gain_margins[:, ::2, ::2], atol=1e-6)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_fresh_repeats_are_other_draws(estimator):
    partner = Partner(2, estimator=estimator)
    first, fresh = estimate(partner), estimate(partner, repeats=range(3, 5))
    assert fresh.repeats == 2
    assert not np.isin(fresh.alone, first.alone).any()


@pytest.mark.parametrize(
    "mechanism", [name for name, one in MECHANISMS.items() if "ratings" in one.feedbacks]
)
def test_every_mechanism_can_be_estimated(mechanism):
    try:
        designs = [design(protocol, (0, 0.2), mechanism) for protocol in ("joint", "exchange")]
    except ColgameError as missing_extra:
        pytest.skip(str(missing_extra))
    [row] = estimate_curves(OWN, designs, [Partner(2)], replace(RUN, repeats=1))
    for curves in row:
        assert curves.gains[0, 0, 0] > max(0, curves.gains[0, 1, 1])


def test_another_learner_gains_about_as_much():
    als = estimate(Partner(2), run=read_procedure(learner="als", repeats=3, tune=False, jobs=1))
    assert als.gains[0, 0, 0] == pytest.approx(estimate(Partner(2)).gains[0, 0, 0], rel=0.5)


def test_the_file_says_what_was_assumed(tmp_path):
    curves = estimate(pessimistic_case(Partner(8)))
    stored = load_curves(curves.save(tmp_path / "curves.json"))
    about, notes = stored.provenance, " ".join(stored.provenance["notes"])
    assert stored.parties == ("you", "partner")
    assert (stored.estimator_error > 0).all()
    assert about["sizes"] == {"ratings": 8000, "users": 200, "items": 150}
    assert about["partner"]["item_overlap"] < 1 < about["partner"]["size"]
    assert "partner's users resemble yours" in notes
    assert "Density x ratings is 2,133, below" in notes
    assert "Warning: a partner size of 8 is outside" in notes
    assert "item overlap" in " ".join(about["ask_partner"])
    assert "--" not in " ".join([*about["ask_partner"], *(one.message for one in stored.findings)])


def test_little_data_gets_a_shorter_learning_curve_and_a_warning():
    tiny = synthetic_ratings(users=14, items=60, ratings=400)
    curves = estimate(Partner(100), own=tiny)
    assert np.isfinite(curves.gain_margins).all()
    assert any("400 ratings are few" in note for note in curves.provenance["notes"])
    with pytest.raises(ColgameError, match=r"too small to divide 1:4.*--estimator corrected"):
        estimate(Partner(4, estimator="plain"), own=tiny)


def test_data_that_cannot_be_divided_is_refused():
    with pytest.raises(ColgameError, match="too small to divide in two"):
        estimate(Partner(1), own=synthetic_ratings(users=5, items=200, ratings=400))
    with pytest.raises(ColgameError, match="names the parties"):
        estimate(Partner(1), own=replace(OWN, parties=OWN.users % 2, party_ids=("a", "b")))


@pytest.mark.parametrize("repeats", [1, 2])
def test_few_repeats_give_an_interval_that_shows_the_gain(repeats):
    assert estimate(Partner(2), run=replace(RUN, repeats=repeats)).gain(0, 0, 0).low > 0
