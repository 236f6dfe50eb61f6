"""ReFer's retrieval: for each row, training records of the users most like its own."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from colgame.federated.vertical.loop import evaluate
from colgame.federated.vertical.parties import Active, FeatureTensors

NEIGHBOURS = 5
_POOL_USERS = 2048  # bounds both the search and the records that a batch must encode
_SKETCH = 32


def neighbour_records(active: Active, pool: Tensor) -> Tensor:
    """Rows out of ``pool``, indexed [A's row, neighbour]. A user is never its own neighbour.

    The paper takes each neighbour's latest record. Without times, the first one stands for it.
    """
    if active.tastes:
        users = torch.as_tensor(active.tastes.users, dtype=torch.int64)
        vectors = torch.as_tensor(active.tastes.vectors, dtype=torch.float32)
    else:
        users, vectors = torch.arange(len(active.labels)), _sketch(active.inputs)
    owners, order = users[pool].sort(stable=True)
    neighbours = _nearest(normalize(vectors), owners.unique_consecutive())
    return pool[order[torch.searchsorted(owners, neighbours)]][users]


def _nearest(vectors: Tensor, candidates: Tensor) -> Tensor:
    candidates = candidates[torch.randperm(len(candidates))[:_POOL_USERS]]
    count, targets = min(NEIGHBOURS, max(1, len(candidates) - 1)), vectors[candidates].T

    def search(users: Tensor) -> Tensor:
        likeness = (vectors[users] @ targets).masked_fill_(users[:, None] == candidates, -2.0)
        return candidates[likeness.topk(count).indices]

    return evaluate(search, torch.arange(len(vectors)))


def _sketch(inputs: FeatureTensors) -> Tensor:
    """Tables have no interactions to learn users from: compare A's features themselves."""
    categories = torch.zeros(len(inputs.codes), _SKETCH)
    for codes, size in zip(inputs.codes.T, inputs.schema.sizes, strict=True):
        categories += normalize(torch.randn(size, _SKETCH))[codes]
    return torch.cat([categories, inputs.numbers], 1)
