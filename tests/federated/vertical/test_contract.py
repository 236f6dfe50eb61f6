"""What every method in the table must do."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from colgame.common.stored import plain
from colgame.federated.vertical.methods import METHODS
from colgame.federated.vertical.parties import Channel
from colgame.federated.vertical.runs import predictions, prepare, run_method
from tests.federated.vertical.planted import changed, telling_partner

pytestmark = pytest.mark.usefixtures("brief")

FEDERATED = [name for name, method in METHODS.items() if method.role == "federated"]
NETWORKS = [name for name in METHODS if name != "optinter"]
ALONE = {name for name, method in METHODS.items() if method.role == "alone"}
SERVED_ALONE = ALONE | {"fpd", "mpd-fpd", "jpl"}


def predicted(trial, name, *, after=()):
    federation = prepare(trial).federation
    for other in after:
        federation.once(METHODS[other].load())
    return predictions(trial, federation.once(METHODS[name].load()), trial.test)


def raw_numbers_in(messages, trial):
    raw = np.r_[trial.problem.features.numbers.ravel(), trial.problem.partner.numbers.ravel()]
    sent = torch.cat([content.flatten().float() for _, content in messages])
    return np.isin(raw, sent.numpy()).mean()


@pytest.mark.slow
@pytest.mark.parametrize("name", NETWORKS)
def test_it_scores_everybody_and_reports_its_costs(name, monkeypatch):
    monkeypatch.setattr("colgame.federated.vertical.fallback.EVIDENCE", -1e9)
    run = run_method(prepare(telling_partner()), name)
    assert np.isfinite([*run.errors, *run.auc_variants[:, 0]]).all()
    assert run.seconds > 0
    assert (run.bytes_sent > 0) == (name not in ALONE)
    assert run.partner_online == (name not in SERVED_ALONE)


@pytest.mark.slow
@pytest.mark.parametrize("name", NETWORKS)
def test_it_gives_the_same_whatever_ran_before(name):
    trial = telling_partner()
    first = predicted(trial, name)
    torch.manual_seed(1)
    assert np.array_equal(first, predicted(trial, name, after=["mpd", "zero-fill"]))


@pytest.mark.slow
@pytest.mark.parametrize("name", NETWORKS)
def test_it_copes_where_every_user_is_aligned(name):
    trial = telling_partner()
    trial = changed(trial, links=trial.problem.ceiling_links)
    assert np.isfinite(predicted(trial, name)).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", FEDERATED)
def test_raw_features_never_cross(name, messages):
    trial = telling_partner()
    predicted(trial, name)
    assert "raw features" not in {kind for kind, _ in messages}
    assert raw_numbers_in(messages, trial) < 0.01  # a few float32 values coincide by chance


@pytest.mark.slow
def test_that_check_catches_the_ceiling(messages):
    trial = telling_partner()
    predicted(trial, "centralised")
    assert raw_numbers_in(messages, trial) == pytest.approx(0.5, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("name", FEDERATED)
def test_the_partners_features_act_only_through_the_channel(name, monkeypatch):
    trial, send = telling_partner(), Channel.send
    partner = trial.problem.partner
    other = changed(
        trial, partner=replace(partner, numbers=-partner.numbers, codes=3 - partner.codes)
    )
    assert not np.array_equal(predicted(trial, name), predicted(other, name))

    def muted(channel, kind, content):
        return send(channel, kind, torch.ones_like(content) if kind == "embedding" else content)

    monkeypatch.setattr(Channel, "send", muted)
    assert np.array_equal(predicted(trial, name), predicted(other, name))


def test_a_method_is_charged_for_the_stages_that_it_shares():
    by_itself, after_others = prepare(telling_partner()), prepare(telling_partner())
    run_method(after_others, "mpd")
    _, teacher_bytes = after_others.federation.cost(METHODS["mpd"].load())
    student = run_method(after_others, "mpd-fpd")
    assert student.bytes_sent == run_method(by_itself, "mpd-fpd").bytes_sent > teacher_bytes
    assert student.seconds > 0.9 * after_others.federation.cost(METHODS["zero-fill"].load())[0]


@pytest.mark.slow
def test_scores_and_bytes_do_not_depend_on_what_a_process_trained_before():
    def outcomes(names):
        repeat = prepare(telling_partner())
        return {name: plain(replace(run_method(repeat, name), seconds=0)) for name in names}

    assert outcomes(NETWORKS) == outcomes(NETWORKS[::-1])


def test_the_callers_random_state_is_left_alone():
    before = torch.get_rng_state()
    predicted(telling_partner(), "jpl")
    assert torch.equal(before, torch.get_rng_state())
