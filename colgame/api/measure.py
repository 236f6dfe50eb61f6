"""``colgame.measure``."""

from functools import partial
from typing import Any, Unpack

from colgame.api.feedback import (
    checked_early,
    feedback_of,
    holdout_for,
    procedure_for,
    usual_mechanism,
    usual_protocol,
)
from colgame.api.options import MeasureOptions, PartnerOptions, PartyOptions, ProcedureOptions
from colgame.api.public import public
from colgame.api.sources import listed, read_all
from colgame.common.errors import ColgameError
from colgame.common.files import check_output
from colgame.common.flags import flag
from colgame.common.options import filled, pick
from colgame.curves.result import Curves
from colgame.data.options import MeetingOptions
from colgame.data.parties import form_parties
from colgame.privacy.levels import asked_by_party, by_party
from colgame.privacy.mechanisms import choose_pair, suited_pairs
from colgame.privacy.suppression import Suppression
from colgame.simulation.designs import Design, measure_designs, paired_design
from colgame.simulation.risk import with_risk
from colgame.simulation.simulator import Procedure, Simulator
from colgame.simulation.unseen.estimate import estimate_curves, only_own
from colgame.simulation.unseen.partner import read_partners


@public
def measure(*ratings: Any, **options: Unpack[MeasureOptions]) -> Curves:
    """Measure how well two parties do alone, and together at every pair of privacy levels.

    Args:
        ratings: One data set to split, or one for each party: whatever ``read_ratings`` takes.

    >>> import numpy as np
    >>> users, items = np.indices((60, 40)).reshape(2, -1)
    >>> ratings = users, items, 1 + users % 3 + items % 3
    >>> curves = measure(ratings, levels=([0.2, 0.5], [0.5]), metric="mae", repeats=2)
    >>> curves.metric, curves.gains.shape
    ('mae', (2, 3, 2))
    """
    sources, checked = listed(ratings), checked_early(partial(_work, options))
    partners = read_partners(**pick(options, PartnerOptions))
    settings = filled(options, MeasureOptions)
    out, force, by, split = settings["out"], settings["force"], settings["by"], settings["split"]
    if len(partners) > 1:
        raise ColgameError(
            f"{flag('partner_size')}: measure takes one size. For a range, use plan."
        )
    if out is not None:
        check_output(out, inputs=(*sources, options.get("item_map")), force=force)

    data = read_all(sources, pick(options, MeetingOptions))
    design, procedure = checked(feedback_of(data))
    holdout, procedure = holdout_for(data, procedure, options)
    if partners:
        own = only_own(data, split)
        [[curves]] = estimate_curves(own, [design], partners, procedure, by=by, holdout=holdout)
    else:
        with Simulator(
            form_parties(data, split=split, by=by, holdout=holdout), procedure
        ) as simulator:
            [curves] = with_risk(simulator, [design], measure_designs(simulator, [design]))
    if out is not None:
        curves.save(out, force=force)
    return curves


def _work(options: MeasureOptions, feedback: str) -> tuple[Design, Procedure]:
    procedure = procedure_for(feedback, pick(options, ProcedureOptions))
    mechanism, protocol = options.get("mechanism"), options.get("protocol")
    epsilons = by_party(flag("epsilons"), options.get("epsilons"))
    if mechanism is None:
        mechanism = [
            usual_mechanism(feedback, procedure.learner, has_epsilon=own is not None)
            for own in epsilons
        ]
    [pair] = suited_pairs([choose_pair(mechanism)], feedback, options.get("shared_items"))
    for chosen, own in zip(pair, epsilons, strict=True):
        if isinstance(chosen, Suppression) and own is not None:
            raise ColgameError(
                f"{flag('epsilons')}: suppression has none. Give {flag('levels')}, the shares "
                "withheld. For one party only, leave the other's side of a colon empty, as in "
                f"{flag('epsilons', ':5,3')}."
            )
    levels = asked_by_party(options.get("levels"), options.get("epsilons"))
    design = paired_design(pair, usual_protocol(feedback) if protocol is None else protocol, levels)
    design.check(by=filled(options, PartyOptions)["by"], learner=procedure.learner)
    return design, procedure
