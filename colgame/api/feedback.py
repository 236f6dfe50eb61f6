"""The options that depend on whether the data holds ratings or events."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from colgame.api.options import ProcedureOptions
from colgame.common.errors import ColgameError, WrongFeedback
from colgame.common.flags import flag
from colgame.common.options import filled
from colgame.data.dataset import FEEDBACKS, Dataset
from colgame.data.holdout import Holdout, choose_holdout
from colgame.evaluation.metrics import METRICS
from colgame.recsys.learner import EventRowsLearner, Learner
from colgame.recsys.learners import LEARNERS, choose_learner
from colgame.simulation.simulator import Procedure, read_procedure

Checked = TypeVar("Checked")

_DEFAULTS: dict[str, ProcedureOptions] = {
    "ratings": {"learner": "sgd", "metric": "rmse"},
    "events": {"learner": "ease", "metric": "ndcg@10"},
}


def checked_early(check: Callable[[str], Checked]) -> Callable[[str], Checked]:
    """``check`` of a feedback, tried before the data is read and its feedback known.

    What is wrong whatever the data holds is thus refused at once.
    """
    remembered, faults = cache(check), []
    for feedback in FEEDBACKS:
        try:
            remembered(feedback)
        except WrongFeedback:
            continue
        except ColgameError as fault:
            faults.append(fault)
        else:
            return remembered
    if faults:
        raise faults[0]
    return remembered


def feedback_of(data: Sequence[Dataset]) -> str:
    """That of the first data set. Forming parties refuses a mixture."""
    return data[0].feedback


def procedure_for(feedback: str, options: ProcedureOptions) -> Procedure:
    """With the feedback's own learner and metric, unless others are given that suit it."""
    chosen = filled(_DEFAULTS[feedback] | options, ProcedureOptions)
    procedure = read_procedure(**chosen, feedback=feedback)
    if procedure.metric.feedback != feedback:
        able = [name for name, metric in METRICS.items() if metric.feedback == feedback]
        raise WrongFeedback(flag("metric", procedure.metric.name), feedback, able)
    if procedure.learner.feedback != feedback:
        able = [name for name, make in LEARNERS.items() if make(tuned=True).feedback == feedback]
        raise WrongFeedback(flag("learner", procedure.learner.name), feedback, able)
    return procedure


def holdout_for(
    data: Sequence[Dataset], procedure: Procedure, options: Mapping[str, Any], rounds: int = 1
) -> tuple[Holdout, Procedure]:
    """How ``data`` is held out, and ``procedure`` with the learner that is then the default."""
    holdout = choose_holdout(data, options.get("holdout"), procedure.repeats, rounds)
    if holdout.is_forward and feedback_of(data) == "events" and "learner" not in options:
        procedure = replace(procedure, learner=choose_learner("blend"))
    return holdout, procedure


def usual_mechanism(feedback: str, learner: Learner, *, has_epsilon: bool) -> str:
    if feedback == "ratings":
        return "bounded-dp" if has_epsilon else "suppression"
    needs_rows = isinstance(learner, EventRowsLearner)
    return "suppression" if needs_rows and not has_epsilon else "co-occurrence"


def usual_protocol(feedback: str) -> str:
    return "exchange" if feedback == "events" else "joint"
