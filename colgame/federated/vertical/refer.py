"""ReFer (SIGIR 2024, doi 10.1145/3626772.3657763): retrieval-enhanced SplitNN for all users.

Each row also sees the records of similar users: HA from A's own data (local retrieval), and HB
from B's data on similar aligned users (cross-party retrieval). With attention
attend(q, V) = sum_k softmax_k(q . V_k) V_k and learned matrices W, Theta and Phi,

    rA = attend(hA, HA W)
    rB = attend(hB, HB Theta)   computed at B, for an aligned user
    rB = attend(hA, HB Phi)     B sends HB Phi, for an unaligned user

and the top reads [hA; hB; rB; rA], with hB = 0 for an unaligned user.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import VerticalFit, fitted
from colgame.federated.vertical.loop import AdamSetting, evaluate
from colgame.federated.vertical.networks import WIDTH
from colgame.federated.vertical.parties import Active, FeatureTensors
from colgame.federated.vertical.splitnn import SplitNetwork, best_variant

NEIGHBOURS = 5
_POOL_USERS = 2048  # bounds both the search and the records that a batch must encode
_SKETCH = 32


class RetrievalNetwork(SplitNetwork):
    def __init__(
        self, federation: Federation, own_records: Tensor, partner_records: Tensor
    ) -> None:
        super().__init__(federation, context=3)
        self.own_records, self.partner_records = own_records, partner_records
        self.w, self.theta, self.phi = (nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(3))

    def forward(self, rows: Tensor) -> Tensor:
        own = self.own_embedding(rows)
        similar = _each_once(lambda some: self.w(self.own_embedding(some)), self.own_records[rows])
        is_aligned = self.active.is_aligned(rows)
        aligned, unaligned = is_aligned.nonzero().squeeze(1), (~is_aligned).nonzero().squeeze(1)
        records, links = self.partner_records[rows], self.active.links[rows[aligned]]
        answered = self.passive.answer(self._attend_at_partner, links, records[aligned])
        offered = self.passive.answer(self._offer_from_partner, records[unaligned])
        borrowed = attend(own.index_select(0, unaligned), offered)
        partner = own.new_zeros(len(rows), 2 * WIDTH).index_copy(0, aligned, answered)
        partner = partner.index_copy(0, unaligned, nn.functional.pad(borrowed, (WIDTH, 0)))
        return self.start[rows] + self.top(own, *partner.chunk(2, 1), attend(own, similar))

    def _attend_at_partner(self, inputs: FeatureTensors, rows: Tensor, records: Tensor) -> Tensor:
        embedding = self.partner_bottom(inputs[rows])
        similar = _each_once(lambda some: self.theta(self.partner_bottom(inputs[some])), records)
        return torch.cat([embedding, attend(embedding, similar)], 1)

    def _offer_from_partner(self, inputs: FeatureTensors, records: Tensor) -> Tensor:
        return _each_once(lambda some: self.phi(self.partner_bottom(inputs[some])), records)


def attend(queries: Tensor, values: Tensor) -> Tensor:
    """``queries`` is indexed [row, width] and ``values`` [row, neighbour, width]."""
    weights = (values * queries[:, None]).sum(2).softmax(1)
    return (values * weights[:, :, None]).sum(1)


def refer(federation: Federation) -> VerticalFit[RetrievalNetwork]:
    active = federation.active
    own_records = neighbour_records(active, active.train)
    partner_records = active.links[neighbour_records(active, active.aligned(active.train))]

    def fit(setting: AdamSetting, _: None) -> VerticalFit[RetrievalNetwork]:
        network = RetrievalNetwork(federation, own_records, partner_records)
        return fitted(network, active.labelled, setting)

    return best_variant(federation, fit, [None])


def _each_once(encode: Callable[[Tensor], Tensor], records: Tensor) -> Tensor:
    """Encode a matrix of records, in which popular neighbours recur many times."""
    distinct, places = records.unique(return_inverse=True)
    return encode(distinct).index_select(0, places.flatten()).unflatten(0, records.shape)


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
