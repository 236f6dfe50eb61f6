import pytest

from colgame.common.errors import ColgameError
from colgame.simulation.unseen.partner import (
    Partner,
    Resemblance,
    pessimistic_case,
    read_partners,
    resemblance,
    spelled_out,
)


def test_there_is_one_partner_for_each_distinct_size():
    partners = read_partners(partner_size="0.5,2,2", taste_shift=0.1)
    assert partners == (Partner(0.5, taste_shift=0.1), Partner(2, taste_shift=0.1))
    assert read_partners() == ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"item_overlap": 0}, "--item-overlap 0 is about an unseen partner"),
        ({"estimator": "plain"}, "Add its size"),
        ({"partner_size": 0}, "--partner-size: 0 is outside"),
        ({"partner_size": "inf"}, "--partner-size: inf is outside"),
        ({"partner_size": "twice"}, "cannot read 'twice'"),
        ({"partner_size": range(1, 20)}, "19 sizes are too many"),
        ({"partner_size": 1, "user_overlap": 50}, "--user-overlap: 50 is not a share"),
        ({"partner_size": 1, "taste_shift": float("nan")}, "--taste-shift: cannot read"),
        ({"partner_size": 1, "estimator": "plane"}, "Did you mean 'plain'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ColgameError, match=message):
        read_partners(**options)


def test_the_overlaps_change_roles_with_the_side_that_is_kept_apart():
    partner = Partner(1, item_overlap=0.3, user_overlap=0.6)
    assert resemblance(partner, "users") == Resemblance(common=0.3, duplicated=0.6)
    assert resemblance(partner, "items") == Resemblance(common=0.6, duplicated=0.3)
    assert spelled_out(Partner(1), "users") == Partner(1, item_overlap=1, user_overlap=0)
    assert spelled_out(Partner(1), "items") == Partner(1, item_overlap=0, user_overlap=1)


@pytest.mark.parametrize("partner", [Partner(2), Partner(2, 0.4, 0.9, 0.5)])
def test_the_pessimistic_case_is_worse_than_whatever_was_assumed(partner):
    central, worse = (resemblance(one, "users") for one in (partner, pessimistic_case(partner)))
    assert 0 < worse.common < central.common
    assert central.duplicated < worse.duplicated < 1
    assert central.shifted < worse.shifted < 1
