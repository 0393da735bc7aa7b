"""AdamW, and optionally Muon for the hidden convolutions, behind one interface."""

from typing import Any

import torch
from torch import Tensor, nn

from stereoforge.settings.base import Training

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

    def step(self, learning_rate: float, skipped: Tensor) -> None:
        """Nothing changes if `skipped` is 1."""
        for name, part in self.parts.items():
            part.param_groups[0]["lr"] = learning_rate
            part.found_inf = skipped  # type: ignore[attr-defined]  # the fused step then skips itself, with no wait
            if name == "muon":
                for weights, matrix in self.matrices.items():
                    matrix.grad = None if weights.grad is None or skipped else _as_matrix(weights.grad)
            part.step()
        for weights in self.weights:
            weights.grad = None

    def state(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self.parts.items()}

    def restore(self, saved: dict[str, Any]) -> None:
        for name, part in self.parts.items():
            part.load_state_dict(saved[name])
