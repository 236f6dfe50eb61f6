"""Comparing pooled ratings with vertical federated learning."""

from functools import partial
from typing import Any, Unpack

from colgame.api.options import CompareOptions, WorkerOptions
from colgame.api.outputs import reported
from colgame.api.public import public
from colgame.api.sources import listed, read_all
from colgame.api.vertical import checked_run, read_share
from colgame.common.errors import ColgameError
from colgame.common.extras import require_extra
from colgame.common.flags import flag
from colgame.common.options import filled, pick
from colgame.data.options import MeetingOptions
from colgame.federated.vertical.methods import METHODS
from colgame.game.options import GameOptions, TermsOptions
from colgame.game.solve import solve
from colgame.game.terms import read_terms
from colgame.planning.compare.compare import compare_methods
from colgame.planning.compare.result import Comparison
from colgame.privacy.mechanism import TrainingMechanism
from colgame.privacy.mechanisms import choose_mechanism
from colgame.simulation.designs import design_of
from colgame.simulation.simulator import read_procedure


@public
@reported("compare")
def compare(*ratings: Any, **options: Unpack[CompareOptions]) -> Comparison:
    """Find the best way to work with a partner who has other items for the same users.

    Everything is scored on the first party's held-out ratings. Needs the ``neural`` extra.

    Args:
        ratings: One data set, whose items are dealt out, or one for each party.

    >>> import numpy as np
    >>> users, items = np.divmod(np.arange(600), 20)
    >>> stars = 1 + users % 3 + items % 3
    >>> result = compare((users, items, stars), methods="zero-fill", repeats=2, jobs=1)
    >>> [entry.name for entry in result.standings.entries if entry.role == "alone"]
    ['mf-alone', 'local', 'best-alone']
    """
    require_extra("neural", "colgame compare")
    settings = filled(options, CompareOptions)
    names, repeats, seed = checked_run(options)
    read_terms(**pick(options, TermsOptions))  # a bad weight is refused before the work
    names = [name for name in names if not METHODS[name].tables_only]
    workers = filled(options, WorkerOptions)
    design = design_of(choose_mechanism(settings["mechanism"]), settings["protocol"], None)
    learner = "sgd" if isinstance(design.mechanisms[0], TrainingMechanism) else "bayes"
    procedure = read_procedure(learner=learner, repeats=repeats, seed=seed, **workers)
    design.check(by="items", learner=procedure.learner)
    split, overlap = settings["split"], read_share("overlap", settings["overlap"])
    data = read_all(listed(ratings), pick(options, MeetingOptions))
    for one in (one for one in data if one.feedback == "events"):
        raise ColgameError(
            f"{one.name} holds events, and compare needs ratings. Use `colgame plan` for a partner "
            f"with other users, or name a column of ratings with {flag('rating_column')}."
        )
    solver = partial(solve, seed=seed, **pick(options, GameOptions))
    return compare_methods(
        data, procedure, design, split=split, overlap=overlap, names=names, solve=solver
    )
