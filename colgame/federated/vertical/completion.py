"""Data completion (FedDA), a baseline of FedMix: generate what B would say of unaligned users.

On aligned rows, A fits a Wasserstein GAN with gradient penalty, G(hA, noise) -> hB, in the
embeddings of zero fill. It then trains on all its labelled rows, with the real hB where there is
one and a generated one elsewhere. B's bottom stays frozen, so that both mean the same.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from colgame.federated.vertical.alone import LocalNetwork, head_start
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import Predictor, fitted
from colgame.federated.vertical.loop import draw, evaluate
from colgame.federated.vertical.networks import HIDDEN, WIDTH, perceptron
from colgame.federated.vertical.splitnn import zero_fill

_NOISE = 8
_GENERATOR_STEPS = 150
_CRITIC_STEPS = 5
_GRADIENT_PENALTY = 10.0
_BATCH = 128
_RIDGE = 0.01  # of the mean variance: fainter directions of hA are not blown up to full size
_TINY = 1e-12


class _Completed(LocalNetwork):
    def __init__(self, federation: Federation, complete: Predictor, sent: Tensor) -> None:
        footing = federation.once(head_start)
        super().__init__(federation, footing)
        self.top = footing.architecture.top(1)
        self.complete, self.sent = complete, sent

    def forward(self, rows: Tensor) -> Tensor:
        partner = self.sent[rows] if self.training else self.complete(rows)
        return self.start[rows] + self.top(self.own_embedding(rows), partner)


def completion(federation: Federation) -> Predictor:
    active, filled = federation.active, federation.once(zero_fill)
    if federation.problem.aligned.all():
        return filled
    teacher = filled.model
    rows = active.aligned(active.train)
    generator = fit_generator(
        evaluate(teacher.own_embedding, rows), evaluate(teacher.partner_embedding, rows)
    )
    noise = torch.randn(len(active.labels), _NOISE)

    def complete(asked: Tensor) -> Tensor:
        generated = generator(teacher.own_embedding(asked), noise[asked])
        return teacher.partner_embedding(asked).where(active.is_aligned(asked)[:, None], generated)

    sent = torch.zeros(len(active.labels), WIDTH)
    sent[active.labelled] = evaluate(complete, active.labelled)
    return fitted(_Completed(federation, complete, sent), active.labelled, filled.setting)


def fit_generator(own: Tensor, partner: Tensor) -> Callable[[Tensor, Tensor], Tensor]:
    """A function from hA and noise to hB, fitted to these pairs.

    The critic's slope is bounded, so it overlooks whatever varies little, as hA does where the
    partner tells most. The GAN therefore sees hA whitened, and hB with a total variance of 1.
    """
    own_mean, partner_mean = own.mean(0), partner.mean(0)
    variances, directions = torch.linalg.eigh(own.T.cov(correction=0))
    whitening = directions / (variances.abs() + _RIDGE * variances.mean() + _TINY).sqrt()
    spread = (partner.var(0, correction=0).sum() + _TINY).sqrt()
    network = _fit_gan((own - own_mean) @ whitening, (partner - partner_mean) / spread)

    def generate(given: Tensor, noise: Tensor) -> Tensor:
        inputs = torch.cat([(given - own_mean) @ whitening, noise], 1)
        return partner_mean + spread * network(inputs)

    return generate


def _fit_gan(own: Tensor, partner: Tensor) -> nn.Module:
    generator, critic = perceptron(WIDTH + _NOISE, HIDDEN, WIDTH), perceptron(2 * WIDTH, HIDDEN, 1)
    generator_steps, critic_steps = (
        torch.optim.Adam(network.parameters(), 0.003, betas=(0.5, 0.9), fused=True)
        for network in (generator, critic)
    )
    pairs = torch.cat([own, partner], 1)

    def real_and_fake() -> tuple[Tensor, Tensor]:
        real = draw(pairs, _BATCH)
        given = real[:, :WIDTH]
        generated = generator(torch.cat([given, torch.randn(_BATCH, _NOISE)], 1))
        return real, torch.cat([given, generated], 1)

    for step in range(_GENERATOR_STEPS):
        for _ in range(_CRITIC_STEPS):
            with torch.no_grad():
                real, fake = real_and_fake()
            _descend(critic_steps, _critic_loss(critic, real, fake))
        generator_steps.param_groups[0]["lr"] = 0.003 * (1 - step / _GENERATOR_STEPS)
        _descend(generator_steps, -critic(real_and_fake()[1]).mean())
    return generator


def _critic_loss(critic: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
    between = real.lerp(fake, torch.rand(len(real), 1)).requires_grad_()
    (slopes,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    penalty = (slopes.norm(dim=1) - 1).relu().square().mean()
    on_fake, on_real = critic(torch.cat([fake, real])).chunk(2)
    return (on_fake - on_real).mean() + _GRADIENT_PENALTY * penalty


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
