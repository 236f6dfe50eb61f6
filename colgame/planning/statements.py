"""What a plan says about itself: its setting and its assumptions."""

import os
import shlex
from collections.abc import Sequence

from colgame.common.findings import Finding
from colgame.curves.result import Curves
from colgame.data.dataset import Dataset
from colgame.data.holdout import Holdout
from colgame.data.split import TEST_SHARE, VALIDATION_SHARE
from colgame.evaluation.metrics import metric_label
from colgame.planning.result import middle_size


def preface(
    sources: Sequence[object],
    data: Dataset,
    *,
    in_halves: bool,
    sizes: Sequence[float],
) -> str:
    """What a reader must know before the verdict."""
    sentences, name = [], data.name
    if not sources:
        sentences.append(f"This is a synthetic example, not real {data.feedback}.")
    elif in_halves:
        sentences.append(
            f"Two halves of {name} are simulated as the two parties, in place of a real partner."
        )
    if (size := middle_size(sizes)) is not None:
        among = ", the middle of the sizes given" if len(sizes) > 1 else ""
        times = "of" if size == 1 else f"{size:g} times"
        sentences.insert(
            0,
            f"The partner is unseen: this is an estimate from {name} for a partner {times} your "
            f"size{among}.",
        )
    return " ".join(sentences)


def assumptions(curves: Sequence[Curves], holdout: Holdout) -> tuple[Finding, ...]:
    provenance = curves[0].provenance
    sizes, (low, high), learner = provenance["sizes"], provenance["scale"], provenance["learner"]
    details = "".join(
        f", {learner[size]} {size}" for size in ("factors", "epochs") if size in learner
    )
    steps = provenance["scale_steps"]
    data = (
        f"{sizes['ratings']:,} ratings by {sizes['users']:,} users of {sizes['items']:,} items, "
        f"on a scale of {low:g} to {high:g}{f' with {steps} values' if steps else ', continuous'}."
    )
    label, rows = metric_label(curves[0].metric), "ratings"
    method = f"Error is {label}"
    if curves[0].feedback == "events":
        data = (
            f"{sizes['ratings']:,} distinct pairs of {sizes['users']:,} users and "
            f"{sizes['items']:,} items."
        )
        method = f"{label} scores each user's top list, ranked from the party's whole catalogue,"
        rows = "pairs"
    tested = f"a random {TEST_SHARE:.0%} of the {rows}"
    if holdout.kind == "baskets":
        tested = f"the last {TEST_SHARE:.0%} of each user's baskets"
    tested += f"; another {VALIDATION_SHARE:.0%} are kept for tuning"
    if period := holdout.period(range(curves[0].repeats)):
        tested = "what came next after each cut, from {} to {}".format(*period)
        tested += "; nothing from after a cut is learned from"
    method += (
        f" on {tested}. Learner: {learner['name']}{details}. Repeats: {curves[0].repeats}, seed "
        f"{provenance['seed']}."
    )
    found = [Finding("data", data), Finding("method", method)]
    return (*found, *dict.fromkeys(finding for one in curves for finding in one.findings))


def source_word(source: object) -> str:
    """A source as a command line names it."""
    return shlex.quote(os.fspath(source)) if isinstance(source, str | os.PathLike) else "FILE"
