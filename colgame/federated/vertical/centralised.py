"""The ceiling: B hands over its raw features, and A trains one network on every field."""

from dataclasses import replace

import numpy as np
import torch

from colgame.federated.vertical.bench import Bench
from colgame.federated.vertical.local import LocalNetwork, local, local_from
from colgame.federated.vertical.model import Fit
from colgame.federated.vertical.problem import UNALIGNED, joined


def centralised(bench: Bench) -> Fit[LocalNetwork]:
    problem, links = bench.problem, bench.problem.ceiling_links
    handed_over = problem.partner.take(np.unique(links[links != UNALIGNED]))
    for part in (handed_over.codes, handed_over.numbers):
        bench.channel.send("raw features", torch.as_tensor(part))
    pooled = replace(problem, features=joined(problem.features, problem.partner, links))
    return local_from(Bench(pooled, bench.seed), bench.once(local).setting)
