"""ReFer's retrieval: for each row, training records of the users most like its own."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from colgame.federated.vertical.loop import evaluate
from colgame.federated.vertical.parties import Active, Inputs

NEIGHBOURS = 5
_POOL_USERS = 2048  # bounds both the search and the records that a batch must encode
_SKETCH = 32


def neighbour_records(active: Active, pool: Tensor) -> Tensor:
    """Rows out of ``pool``, indexed [A's row, neighbour]. A user is never its own neighbour.

    Of each neighbour it takes the latest record before the row's time, or else the earliest.
    """
    if active.history:
        users, times = (
            torch.as_tensor(v).long() for v in (active.history.users, active.history.times)
        )
        vectors = torch.as_tensor(active.history.tastes, dtype=torch.float32)
    else:
        users = torch.arange(len(active.labels))
        times, vectors = torch.zeros_like(users), _sketch(active.inputs)
    neighbours = _nearest(normalize(vectors), users[pool].unique())[users]
    moments, ticks = times.unique(return_inverse=True)
    keys, order = (users[pool] * len(moments) + ticks[pool]).sort(stable=True)
    earliest = torch.searchsorted(keys, neighbours * len(moments))
    latest = torch.searchsorted(keys, neighbours * len(moments) + ticks[:, None]) - 1
    return pool[order[torch.maximum(earliest, latest)]]


def _nearest(vectors: Tensor, candidates: Tensor) -> Tensor:
    candidates = candidates[torch.randperm(len(candidates))[:_POOL_USERS]]
    count, targets = min(NEIGHBOURS, max(1, len(candidates) - 1)), vectors[candidates].T

    def search(users: Tensor) -> Tensor:
        likeness = (vectors[users] @ targets).masked_fill_(users[:, None] == candidates, -2.0)
        return candidates[likeness.topk(count).indices]

    return evaluate(search, torch.arange(len(vectors)))


def _sketch(inputs: Inputs) -> Tensor:
    """Tables have no interactions to learn users from: compare A's features themselves."""
    categories = torch.zeros(len(inputs.codes), _SKETCH)
    for codes, size in zip(inputs.codes.T, inputs.schema.sizes, strict=True):
        categories += normalize(torch.randn(size, _SKETCH))[codes]
    return torch.cat([categories, inputs.numbers], 1)
