"""``blend`` under the protocol of Gusak et al. (arXiv 2507.16289), beside rectools' SASRec.

Models train once, up to the 0.9 quantile of time. Each later user's last item is then predicted
from all their earlier ones, and an item unknown at the cut is a miss.

rectools needs an older NumPy. RECTOOLS_PYTHON names a Python that has it, which runs
``sasrec_peer.py`` until it reaches the blend's score or has used ``TIMES`` the blend's CPU time.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from colgame.data.trial import HeldOut, Rows
from colgame.evaluation.ranking import query_for
from colgame.recsys.blend.fitting import Fitting
from colgame.recsys.learner import OwnRows, Recipe
from experiments.dated import LOGS, PAGE, before, last_tenth, log_of
from experiments.event_lists import fitted, ndcg
from experiments.shared import data_file, markdown_table, publish
from experiments.timing import timed

PUBLISHED = {"Beauty": 0.0369, "Sports": 0.0286}
RACED, TIMES = ("Beauty",), 50  # an epoch on Sports takes longer still


class ForTheNextItem(Fitting):
    """The same scorers, with weights that are fitted as this protocol tests: on last items."""

    def _validation(self, back, setup, one_shop):
        rows = self._rows.take(self._rows.dates < self._calendar.earlier(back - 1).cut)
        rows = rows.take(np.lexsort((rows.dates, rows.users)))
        is_last = np.diff(rows.users, append=-1) != 0
        is_recent = rows.dates >= self._calendar.earlier(back).cut
        return HeldOut(rows.take(is_last & is_recent), rows.take(~is_last), setup.catalogue)


def for_the_next_item(rows, setup):
    return ForTheNextItem(rows, setup, one_shop=False).model(Recipe(OwnRows(0, rows)))


def protocol(name, cut):
    """The later users' earlier rows, and their last. The file's order decides within a day."""
    as_text = {"user": pl.String, "item": pl.String, "time": pl.Date}
    log = pl.read_csv(data_file(LOGS[name]), schema_overrides=as_text)
    log = log.with_columns(pl.col("time").dt.epoch("s")).sort("time", maintain_order=True)
    later = log.filter(pl.col("time").max().over("user") >= cut, pl.len().over("user") > 1)
    is_last = pl.col("user").is_last_distinct()
    return log.filter(pl.col("time") < cut), later.filter(~is_last), later.filter(is_last)


def blend_lists(model, past, inputs):
    items = pl.DataFrame({"item": past.item_ids}).with_row_index("number")
    inputs = inputs.join(items, on="item").with_columns(who=pl.col("user").rank("dense") - 1)
    ids = inputs["user"].unique().sort()
    numbers = (inputs[name].to_numpy().astype(np.int32) for name in ("who", "number"))
    rows = Rows(*numbers, np.ones(len(inputs), np.float32), inputs["time"].to_numpy())
    shape = len(ids), len(items)
    query = query_for(
        np.arange(shape[0]), rows, np.arange(shape[1]), shape, np.random.default_rng(0)
    )
    top = model.top(query, 10).items
    who, ranks = np.nonzero(top >= 0)
    found = {"user": ids.gather(who), "item": past.item_ids.gather(top[who, ranks])}
    return pl.DataFrame(found | {"rank": ranks + 1})


def sasrec(frames, score, seconds):
    """Its best score after any epoch, and the CPU seconds of all its training."""
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{number}.csv") for number in range(len(frames))]
        for frame, path in zip(frames, paths, strict=True):
            frame.write_csv(path)
        script = Path(__file__).with_name("sasrec_peer.py")
        command = [os.environ["RECTOOLS_PYTHON"], script, *paths, str(score), str(seconds)]
        return map(float, subprocess.check_output(command, text=True).split()[-2:])


def main():
    rows = []
    fitted("blend", log_of("de"), int(log_of("de").times.max()) + 1)  # compiles the kernels
    for name, published in PUBLISHED.items():
        past = before(log := log_of(name), cut := last_tenth(log) + 1)
        frames = _, inputs, targets = protocol(name, cut)
        usual, *data = fitted("blend", past, cut)
        model, seconds = timed(for_the_next_item, *data)
        as_it_is, score = (ndcg(blend_lists(one, past, inputs), targets) for one in (usual, model))
        rows.append(
            [name, published, f"{as_it_is:.4f}", f"{score:.4f} in {seconds:.1f} s", "not run"]
        )
        if "RECTOOLS_PYTHON" in os.environ and name in RACED:
            rows[-1][-1] = "{:.4f} in {:.0f} s".format(*sasrec(frames, score, TIMES * seconds))
        print(rows[-1], flush=True)
    header = [
        "NDCG@10",
        "Their SASRec",
        "`blend`",
        "Weighed for the next item",
        "`rectools`' SASRec",
    ]
    publish(PAGE, "event-sasrec", markdown_table(header, rows))


if __name__ == "__main__":
    main()
