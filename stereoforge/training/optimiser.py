"""AdamW, and optionally Muon for the hidden convolutions, behind one interface."""

from typing import Any

import torch
from torch import Tensor, nn

from stereoforge.settings.base import Training

MAX_GRADIENT_NORM = 1.0
NARROWEST = 32  # output channels; Muon suits neither heads nor depthwise filters


def _as_matrix(weights: Tensor) -> Tensor:
    """Outputs × the rest. Of channels-last weights it is a view, so updating it updates them."""
    return weights.detach().movedim(1, -1).flatten(1)


class Optimiser:
    def __init__(self, objective: nn.Module, training: Training) -> None:
        self.weights = [parameter for parameter in objective.parameters() if parameter.requires_grad]
        self.matrices: dict[Tensor, Tensor] = {}
        for each in self.weights if training.optimiser == "muon" else ():
            if each.ndim == 4 and len(each) >= NARROWEST and each.shape[1] > 1:
                each.data = each.data.contiguous(memory_format=torch.channels_last)
                self.matrices[each] = _as_matrix(each)
        others = [each for each in self.weights if each not in self.matrices]
        self.parts: dict[str, torch.optim.Optimizer] = {
            "optimiser": torch.optim.AdamW(others, weight_decay=training.weight_decay, fused=True)
        }
        if self.matrices:
            self.parts["muon"] = torch.optim.Muon(
                self.matrices.values(),
                weight_decay=training.weight_decay,
                momentum=0.9,
                ns_steps=4,
                adjust_lr_fn="match_rms_adamw",
            )

    def step(self, learning_rate: float) -> Tensor:
        """Returns 1 if the gradient was not finite, and so was ignored; else 0. The host never waits to learn which."""
        skipped = (~nn.utils.clip_grad_norm_(self.weights, MAX_GRADIENT_NORM).isfinite()).float()
        for weights, matrix in self.matrices.items():  # clipping has left only NaN and 0, so Muon coasts
            matrix.grad = None if weights.grad is None else _as_matrix(weights.grad).nan_to_num(0.0)
        for part in self.parts.values():
            part.param_groups[0]["lr"] = learning_rate
            part.found_inf = skipped  # type: ignore[attr-defined]  # the fused step then skips itself
            part.step()
        for weights in self.weights:
            weights.grad = None
        return skipped

    def state(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self.parts.items()}

    def restore(self, saved: dict[str, Any]) -> None:
        for name, part in self.parts.items():
            part.load_state_dict(saved[name])
