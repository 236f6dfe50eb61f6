import numpy as np
import polars as pl
import pytest

import colgame
from colgame.common.intervals import clustered_ratio
from colgame.common.streams import stream
from colgame.federated.multitask.measure import MethodRuns, _gain, choose_alone, choose_together
from colgame.federated.multitask.methods import METHODS, fit_group, validation_errors
from colgame.federated.multitask.parties import form_group, read_parties
from experiments.multitask_planted import planted_table


def runs_with(validation):
    """Two repeats of two parties, where a method's test error is its position."""
    return [
        MethodRuns(method, [], np.full((3, 2, 1, 2), float(position)), errors)
        for position, (method, errors) in enumerate(zip(METHODS, validation, strict=True))
    ]


def test_each_party_chooses_its_model_alone_in_each_repeat_by_validation():
    validation = np.ones((6, 2, 2))
    validation[1] = [[2, 0], [0, 0]]
    chosen = choose_alone(runs_with(validation))
    assert chosen.errors[:, 0].tolist() == [[0, 1], [1, 1]]
    assert chosen.votes == {"Alone, kernel": 3, "Alone, linear": 1}


def test_each_repeat_chooses_one_collaboration_by_validation():
    validation = np.ones((6, 2, 2))
    validation[:2] = 0
    validation[5, 0], validation[3, 1] = [0, 1.5], [0.5, 0.5]
    chosen = choose_together(runs_with(validation))
    assert chosen.errors[:, 0].tolist() == [[5, 5], [3, 3]]
    assert chosen.votes == {"Kapuccino": 1, "Pooled, kernel": 1}


def test_a_pooled_fit_is_validated_party_by_party():
    parties = read_parties(planted_table(parties=2, rows=40).head(55), party_column="party")
    group = form_group(parties, parties.names, [0, 0], 0, 0)
    fit = fit_group(group, METHODS[2], 20)
    first, second = validation_errors(group, fit)
    assert first != second
    assert np.average([first, second], weights=[32, 12]) == pytest.approx(fit.validation_error)


@pytest.mark.slow
def test_a_party_is_not_credited_with_what_its_own_better_model_gives():
    generator = stream(0, "unlike parties")
    inputs, party = generator.normal(size=(160, 2)), np.arange(160) % 2
    signal = np.where(party, 3 * np.sin(2 * inputs[:, 1]), inputs[:, 0])
    label = signal + 0.02 * generator.normal(size=160)
    table = pl.DataFrame(inputs).with_columns(party=party, label=label)
    result = colgame.multitask(table, party_column="party", repeats=2, landmarks=20, levels=[0])
    linear, kernel = result.methods[:2]
    assert result.alone.party_errors == (linear.party_errors[0], kernel.party_errors[1])
    alone = [error.mean for error in result.alone.party_errors]
    assert alone == pytest.approx(result.curves.alone.mean(axis=0))
    assert result.party_gains[0].mean < 0


def test_no_gain_reaches_above_everything():
    errors, alone = np.tile([[0.01], [0.02], [0.4]], 3), np.ones((3, 3))
    uncut, gain = clustered_ratio(alone - errors, alone, folds=True), _gain(errors, alone)
    assert uncut.high > 1
    assert (gain.mean, gain.low, gain.high) == (uncut.mean, uncut.low, 1)


@pytest.mark.parametrize(("values", "code"), [(2, "positive-class"), (3, "label-as-numbers")])
def test_the_findings_say_how_the_label_was_read(values, code):
    table = planted_table(parties=2, rows=16).with_columns(label=pl.int_range(pl.len()) % values)
    assert [one.code for one in read_parties(table, party_column="party").findings] == [code]
    assert not read_parties(table, party_column="party", positive=1).findings


def test_small_parties_are_named_up_to_ten():
    owners = pl.Series(["a", "b"] * 10 + [f"tiny{number}" for number in range(12)])
    table = planted_table(parties=2, rows=16).with_columns(party=owners)
    notes = " ".join(map(str, read_parties(table, party_column="party").findings))
    assert "rows: 'tiny0', 'tiny1'," in notes
    assert "'tiny9' and 2 more." in notes
