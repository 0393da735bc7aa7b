"""Any stereo network but our compact one, behind the same calls."""

from dataclasses import replace
from inspect import signature
from pkgutil import resolve_name

import torch
from torch import Tensor, nn

from stereoforge.backbones.common import Outputs
from stereoforge.backbones.pasmnet import PasmNet
from stereoforge.backbones.psmnet import PsmNet
from stereoforge.backbones.raft import RaftStereo
from stereoforge.backbones.reduced import ReducedPsmNet
from stereoforge.backbones.stereonet import StereoNet
from stereoforge.errors import StereoforgeError
from stereoforge.layers import channels_last
from stereoforge.sample import Image, Map
from stereoforge.settings.matcher import BackboneShape
from stereoforge.stereo.matcher import MULTIPLE, rounded_range
from stereoforge.tensors import as_map, as_tensor, best_device, has_fast_bf16, inference, pad_to_multiple

INCLUDED: dict = {
    "psmnet": PsmNet,
    "psmnet_reduced": ReducedPsmNet,
    "raft_stereo": RaftStereo,
    "pasmnet": PasmNet,
    "stereonet": StereoNet,
}


def _network(settings: BackboneShape) -> nn.Module:
    try:
        kind = INCLUDED.get(settings.name) or resolve_name(settings.name)
        if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
            raise TypeError("it is not a subclass of torch.nn.Module")
        sized = INCLUDED[settings.name].SIZES[settings.size] if settings.name in INCLUDED else {}
        return kind(**sized | settings.options)
    except (ImportError, AttributeError, TypeError) as error:
        raise StereoforgeError(f"Cannot build the backbone {settings.name}: {error}.") from error


class Backbone(nn.Module):
    def __init__(self, settings: BackboneShape) -> None:
        super().__init__()
        self.settings, self.network, self.layout = settings, _network(settings), torch.contiguous_format
        # In float32 on a CPU, weight gradients are slower with the channels last.
        if best_device().type != "cpu" or has_fast_bf16(best_device()):
            self.network, self.layout = channels_last(self.network), torch.channels_last

    def features(self, images: Tensor) -> Tensor:
        if not hasattr(self.network, "features"):
            raise StereoforgeError(f"{self.settings.name} has no method `features`, which SASS, FCSS and DAUS need.")
        return self.network.features(images)  # type: ignore[operator]

    def forward(self, left: Tensor, right: Tensor, max_disparity: int, hints: Tensor | None = None) -> Outputs:
        views = [pad_to_multiple(view, MULTIPLE).contiguous(memory_format=self.layout) for view in (left, right)]
        guidance = {} if hints is None else {"hints": pad_to_multiple(hints, MULTIPLE, torch.inf)}
        if guidance and "hints" not in signature(self.network.forward).parameters:
            raise StereoforgeError(f"{self.settings.name} takes no `hints`. Choose psmnet, raft_stereo or no backbone.")
        outputs = self.network(*views, rounded_range(max_disparity), **guidance)
        if not isinstance(outputs, Outputs):
            disparities = [outputs] if isinstance(outputs, Tensor) else list(outputs)
            outputs = Outputs(disparities, [1.0] * len(disparities))
        if (shapes := {each.shape for each in outputs.disparities}) != {wanted := views[0][:, :1].shape}:
            given = " and ".join(str(list(shape)) for shape in sorted(shapes))
            raise StereoforgeError(f"{self.settings.name} must return disparities of {list(wanted)}, but gave {given}.")
        height, width = left.shape[-2:]
        return replace(outputs, disparities=[each[..., :height, :width].float() for each in outputs.disparities])

    def predict(self, left: Image, right: Image, max_disparity: int, hints: Map | None = None) -> Map:
        with inference(self) as device:
            sparse = None if hints is None else as_tensor(hints, device)
            outputs = self(as_tensor(left, device), as_tensor(right, device), max_disparity, sparse)
        return as_map(outputs.disparity.clamp(min=0))
