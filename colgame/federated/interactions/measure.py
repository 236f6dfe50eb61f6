"""How good a model one table allows, and which pairs of its columns matter."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.extras import require_extra
from colgame.common.intervals import mean_interval, ratio_interval
from colgame.common.options import whole_number
from colgame.common.progress import stage
from colgame.common.streams import stream
from colgame.data.features import encoding_notes
from colgame.data.read_table import read_table
from colgame.data.table import Table
from colgame.data.target import Names, Target, input_columns, name_list, read_target
from colgame.evaluation.checkpoints import checkpoints_for
from colgame.evaluation.metrics import bounded_interval
from colgame.federated.interactions import result as names
from colgame.federated.interactions.design import Method
from colgame.federated.interactions.result import (
    Interactions,
    ModelScores,
    PairChoice,
    Partnership,
    SimplerAlone,
)

if TYPE_CHECKING:
    from colgame.federated.interactions.repeat import Repeat, Score

_TEST_SHARE = 0.25
_VALIDATION_SHARE = 0.15
_SIMPLE_MODELS = (names.BASE_RATE, names.LINEAR_ALONE)
_PARTNER_MODELS = (names.ALONE, names.ADDITIVE, names.UNMEMORISED, *_SIMPLE_MODELS)

_Choices = dict[tuple[str, str], list[tuple[Method, float]]]


def interactions(
    table: Any,
    *,
    label: str = "label",
    positive: str | float | None = None,
    ignore: Names = (),
    partner_columns: Names = (),
    models: Names = names.RIVALS,
    ablations: bool = False,
    repeats: int = 5,
    seed: int = 0,
    header: bool | None = None,
    cache: bool = True,
) -> Interactions:
    """Run OptInter and its rivals on a table, and say how each pair of columns is best modelled.

    A quarter of the rows is kept from all training and tuning, and each repeat is scored on its
    own part of that quarter. Needs the ``neural`` extra.

    Args:
        table: A CSV or libFM file, or a pandas or polars frame.
        label: The column to predict.
        positive: The class to tell from the rest; needed where there are more than two.
        ignore: Columns to leave out.
        partner_columns: The columns that a partner would bring.
        models: The rivals to run beside OptInter.
        ablations: Also run a bi-level search, no retraining, and baselines of OptInter's size.
        header: Whether the first line names the columns; guessed by default.
        cache: Keep finished work on disk, and reuse it.
    """
    require_extra("neural", "colgame interactions")
    repeats, seed = whole_number("--repeats", repeats), whole_number("--seed", seed, least=0)
    shown = (names.OPTINTER, *_rivals(models), *(names.ABLATIONS if ablations else ()))
    data = read_table(table, header=header)
    target = read_target(data, label, positive)
    positive_class = _checked_class(data, label, target, repeats)
    columns = input_columns(data, [label], ignore)
    partner = _partner_columns(data, columns, partner_columns)
    run = (*shown, *(_PARTNER_MODELS if partner else ()))

    from colgame.federated.interactions.repeat import Repeat, Score, score_model  # loads torch

    done = checkpoints_for(data, target, columns, partner, repeats, seed, cache=cache, neural=True)
    scores: dict[str, list[Score]] = {name: [] for name in run}
    choices: _Choices = defaultdict(list)
    # The first repeat also tunes, which takes about three fits for one.
    with stage(f"Training {len(run)} models {repeats} times", len(run) * (repeats + 2)) as advance:
        for number in range(repeats):
            rows = split_rows(target.values, number, repeats, seed)
            repeat = Repeat(data, target.values, columns, partner, *rows, seed, number)
            for name, earlier in scores.items():
                penalty = earlier[0].penalty if earlier else None
                found = done.once(f"{name} {number}", score_model, repeat, name, penalty)
                earlier.append(Score(**found))
                advance(1 if number else 3)
            for first, second, method, nats in done.once(f"pairs {number}", _found_pairs, repeat):
                choices[columns[first], columns[second]].append((Method(method), nats))
    return Interactions(
        table=data.name,
        label=label,
        positive=positive_class,
        rows=len(data),
        columns=columns,
        repeats=repeats,
        seed=seed,
        models=tuple(_summary(name, scores) for name in shown),
        pairs=_pairs(choices, partner, repeats),
        partnership=_partnership(partner, scores) if partner else None,
        notes=(*data.notes, *target.notes, *_notes(repeat)),
    )


def split_rows(labels: Floats, number: int, repeats: int, seed: int) -> tuple[Ints, Ints, Ints]:
    """Training, validation and test rows, each with both classes in proportion.

    No repeat trains or validates on any repeat's test rows, and no two share a test row.
    """
    parts = []
    for value in (0, 1):
        rows = stream(seed, "test rows", value).permutation(np.flatnonzero(labels == value))
        held = round(_TEST_SHARE * len(rows))
        rest = stream(seed, "validation rows", number, value).permutation(rows[held:])
        validating = max(1, round(_VALIDATION_SHARE * len(rest)))
        parts.append((rest[validating:], rest[:validating], rows[:held][number::repeats]))
    train, validation, test = (np.concatenate(classes) for classes in zip(*parts, strict=True))
    return train, validation, test


def _rivals(models: Names) -> list[str]:
    known = {name.lower(): name for name in (names.OPTINTER, *names.RIVALS)}
    wanted = [name.lower() for name in name_list(models)]
    for name in wanted:
        if name not in known:
            raise unknown_choice("--models", name, known)
    return [name for name in names.RIVALS if name.lower() in wanted]


def _checked_class(table: Table, label: str, target: Target, repeats: int) -> str:
    place = f"{table.name}, column {label!r}"
    if target.positive is None:
        raise ColgameError(
            f"{place}: {len(np.unique(target.values)):,} different numbers, but these models tell "
            "two classes apart. Name one value with --positive, or another --label."
        )
    rarer = int(min(target.values.sum(), len(table) - target.values.sum()))
    if rarer < (needed := round(repeats / _TEST_SHARE)):
        raise ColgameError(
            f"{place}: the rarer class has {rarer:,} of the {needed:,} rows needed for --repeats "
            f"{repeats}. Use more rows or fewer repeats."
        )
    return target.positive


def _partner_columns(table: Table, columns: tuple[str, ...], given: Names) -> tuple[str, ...]:
    partner = name_list(given)
    for name in partner:
        if name not in columns:
            raise unknown_choice(f"{table.name}, --partner-columns", name, columns)
    if len(partner) == len(columns):
        raise ColgameError("--partner-columns: that is every column. Keep at least one as yours.")
    return partner


def _found_pairs(repeat: "Repeat") -> list[tuple[int, int, int, float]]:
    """The positions of each searched pair's columns, its method, and its mutual information."""
    fields = repeat.task.fields
    places = np.array([repeat.columns.index(name) for name in fields.names], dtype=int)
    found = zip(
        np.sort(places[fields.pairs]), repeat.found.methods, fields.information, strict=True
    )
    return [(first, second, method, nats) for (first, second), method, nats in found]


def _pairs(choices: _Choices, partner: tuple[str, ...], repeats: int) -> tuple[PairChoice, ...]:
    pairs = []
    for (first, second), seen in choices.items():
        methods = [method for method, _ in seen] + [Method.IGNORE] * (repeats - len(seen))
        votes = {method.name.lower(): methods.count(method) for method in Method}
        information = float(np.mean([nats for _, nats in seen]))
        crossing = (first in partner) != (second in partner)
        winner = max(votes, key=votes.__getitem__)
        pairs.append(PairChoice((first, second), winner, votes, information, crossing))
    return tuple(sorted(pairs, key=lambda pair: -pair.information))


def _values(scores: list["Score"], measure: str) -> Floats:
    return np.array([getattr(score, measure) for score in scores], dtype=float)


def _summary(name: str, scores: dict[str, list["Score"]]) -> ModelScores:
    own, reference = scores[name], scores[names.OPTINTER]
    aucs, losses = _values(own, "auc"), _values(own, "log_loss")
    return ModelScores(
        name=name,
        auc=bounded_interval(aucs, highest=1),
        log_loss=bounded_interval(losses),
        parameters=bounded_interval(_values(own, "parameters")),
        auc_difference=mean_interval(aucs - _values(reference, "auc")),
        log_loss_difference=mean_interval(losses - _values(reference, "log_loss")),
        penalty=own[0].penalty,
    )


def _partnership(columns: tuple[str, ...], scores: dict[str, list["Score"]]) -> Partnership:
    alone = _values(scores[names.ALONE], "log_loss")
    full, additive, unmemorised = (
        1 - _values(scores[name], "log_loss") / alone
        for name in (names.OPTINTER, names.ADDITIVE, names.UNMEMORISED)
    )
    return Partnership(
        columns=columns,
        alone_auc=bounded_interval(_values(scores[names.ALONE], "auc"), highest=1),
        alone_log_loss=bounded_interval(alone),
        gain=mean_interval(full),
        gain_additive=mean_interval(additive),
        gain_unmemorised=mean_interval(unmemorised),
        cross_party_share=ratio_interval(full - additive, full),
        unmemorised_share=ratio_interval(unmemorised, full),
        simpler_alone=_simpler_alone(scores),
    )


def _simpler_alone(scores: dict[str, list["Score"]]) -> SimplerAlone | None:
    """Judged on test rows, which can only understate what the partner brings."""
    losses = {name: _values(own, "log_loss") for name, own in scores.items()}
    best = min((*_SIMPLE_MODELS, names.ALONE), key=lambda name: losses[name].mean())
    if best == names.ALONE:
        return None
    gain = mean_interval(1 - losses[names.OPTINTER] / losses[best])
    return SimplerAlone(best, bounded_interval(losses[best]), gain)


def _notes(repeat: "Repeat") -> list[str]:
    notes = encoding_notes(repeat.table, repeat.features)
    searched, count = len(repeat.task.fields.pairs), len(repeat.columns)
    if searched < (possible := count * (count - 1) // 2):
        notes.append(
            f"{searched:,} of the {possible:,} pairs were searched: the rest add the least "
            "information, or hold a column that tells no rows apart."
        )
    return notes
