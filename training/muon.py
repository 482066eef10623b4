"""The Muon optimiser (Jordan et al., 2024), for convolutions. torch's own takes only matrices, in bfloat16."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
WEIGHT_DECAY = 0.03
# The published Newton-Schulz polynomial, five rounds of which bring every singular value close to 1.
POLYNOMIAL = (3.4445, -4.7750, 2.0315)
ROUNDS = 5


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], learning_rate: float) -> None:
        super().__init__(weights, {"lr": learning_rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                ahead = weight.grad.lerp(velocity.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
                update = _orthogonalised(ahead.flatten(1)).view(weight.shape)
                weight.sub_(update + WEIGHT_DECAY * weight, alpha=group["lr"])


def _orthogonalised(matrix: Tensor) -> Tensor:
    linear, cubic, quintic = POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix
