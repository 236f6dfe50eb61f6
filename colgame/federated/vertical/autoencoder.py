"""The autoencoder extractor (VFLFS), a baseline of FedMix.

Each party fits an autoencoder to all of its own training rows, with no traffic. The encoders become
the bottoms of a SplitNN, which is fine-tuned as zero fill is trained.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from colgame.federated.vertical.alone import head_start
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import Predictor
from colgame.federated.vertical.loop import AdamSetting, train
from colgame.federated.vertical.networks import HIDDEN, WIDTH, Architecture, perceptron
from colgame.federated.vertical.parties import FeatureTensors
from colgame.federated.vertical.splitnn import fine_tuned

_SETTING = AdamSetting(rate=0.01, penalty=1.0, epochs=15)
_BUCKETS = 16  # a category is reconstructed modulo this: a softmax over every ID is too slow
_MOST_ROWS = 8192
_HELD_OUT = 10  # one row in so many decides when to stop


def autoencoder(federation: Federation) -> Predictor:
    footing = federation.once(head_start)
    own = federation.seeded(
        fit_encoder, footing.architecture, footing.inputs[federation.active.train]
    )
    partner = federation.passive.prepare(
        lambda inputs: federation.seeded(fit_encoder, federation.architecture, inputs)
    )
    return fine_tuned(federation, own, partner)


def fit_encoder(architecture: Architecture, inputs: FeatureTensors) -> nn.Module:
    """Squared error on the numbers plus cross-entropy on the categories, averaged over fields."""
    schema = inputs.schema
    encoder = architecture.bottom(schema)
    decoder = perceptron(WIDTH, HIDDEN, schema.numeric + _BUCKETS * len(schema.sizes))

    def loss(rows: Tensor) -> Tensor:
        batch = inputs[rows]
        numbers, logits = decoder(encoder(batch)).tensor_split([schema.numeric], 1)
        logits = logits.unflatten(1, (_BUCKETS, len(schema.sizes)))
        total = (numbers - batch.numbers).square().sum()
        total = total + cross_entropy(logits, batch.codes % _BUCKETS, reduction="sum")
        return total / (len(rows) * schema.fields)

    rows = torch.randperm(len(inputs.codes))[:_MOST_ROWS]
    held_out, kept = rows.tensor_split([max(1, len(rows) // _HELD_OUT)])
    both = nn.ModuleList([encoder, decoder])
    train(both, kept, _SETTING, loss=loss, error=lambda: float(loss(held_out)))
    return encoder
