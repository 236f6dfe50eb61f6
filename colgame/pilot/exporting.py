"""``export``: a site's model as the files that ``served`` reads. No customer is in them."""

import numpy as np
import polars as pl
from scipy import sparse

from colgame.common.findings import Finding
from colgame.evaluation.ranking import positions
from colgame.pilot.card import file_text
from colgame.pilot.packing import digest_of
from colgame.pilot.served import ITEMS, MODEL, NEIGHBOURS, ModelFile, Scorer, ServedModel
from colgame.pilot.tables import csv_of, parquet_of
from colgame.pilot.training import SiteModel
from colgame.recsys.blend.model import PROFILE_ITEMS, SHARPNESS, Blended
from colgame.recsys.ease.gram import as_matrix
from colgame.recsys.ease.weights import ItemWeights

RELATED = "related.csv"
FILES = MODEL, ITEMS, NEIGHBOURS, RELATED


def exported(model: SiteModel, top: int) -> tuple[ServedModel, dict[str, bytes], list[Finding]]:
    """The model as it is served, and its files. Each item has ``top`` related ones."""
    data, fitted, size = model.data, model.model, len(model.data.item_ids)
    if isinstance(fitted, Blended):
        columns = {"base": fitted.base, "pull": np.zeros(size), "bestseller": fitted.bestsellers}
        related = [(Scorer(weight, one.fading), one.neighbours) for weight, one in fitted.related]
    else:
        assert isinstance(fitted, ItemWeights)
        places, head = positions(fitted.order, len(fitted.order)), sparse.csr_array(fitted.head)
        head.resize(len(places), len(places))
        columns = {"base": fitted.popularity[places], "pull": fitted.pulls[places]}
        columns["bestseller"] = np.bincount(data.rows.items, data.rows.values, size).astype(float)
        related = [(Scorer(), (head + as_matrix(fitted.tail, len(places)))[places][:, places])]
    items = pl.DataFrame(
        {"item": data.item_ids, **{n: one[:size].astype(np.float32) for n, one in columns.items()}}
    ).with_columns(offered=np.isin(np.arange(size), model.offered))
    entries = sparse.vstack([one[:size, :size] for _, one in related], "coo")
    scorers, rows = np.divmod(entries.row, size)
    neighbours = pl.DataFrame(
        {"scorer": scorers, "item": rows, "neighbour": entries.col, "value": entries.data}
    )
    files = {ITEMS: parquet_of(items, "model"), NEIGHBOURS: parquet_of(neighbours, "model")}
    about = ModelFile(
        format=ModelFile.newest_format,
        learner="blend" if isinstance(fitted, Blended) else "ease",
        scorers=[scorer for scorer, _ in related],
        sharpness=SHARPNESS,
        latest=PROFILE_ITEMS,
        partners=model.partners,
        hashes={name: digest_of(content) for name, content in files.items()},
    )
    served = ServedModel(about, items, neighbours)
    lines = [
        (item, rank, other)
        for item in served.items
        for rank, other in enumerate(served.recommend_for([item], top), 1)
    ]
    table, findings = csv_of(pl.DataFrame(lines, ["item", "rank", "related"], orient="row"))
    return served, {MODEL: file_text(about).encode(), **files, RELATED: table}, findings
