"""oneDNN's bfloat16 convolutions give wrong gradients for some shapes, without an error. Ours must avoid those."""

import pytest
import torch
from torch import nn

from stereoforge.backbones.backbone import Backbone
from stereoforge.generation.dms import DirectionObjective, DirectionPrompted
from stereoforge.generation.fast import FastGenerator, FastObjective
from stereoforge.mono.network import MonoDepth
from stereoforge.settings.dms import MonoShape
from stereoforge.settings.generation import Diffusion, FastShape, Scratch
from stereoforge.settings.matcher import BACKBONES, BackboneShape, MatcherShape
from stereoforge.settings.sass import DescriptorShape, RestorerShape
from stereoforge.settings.ssdnet import ClassifierShape, SsdNetModel
from stereoforge.settings.upsampler import UpsamplerShape
from stereoforge.stereo.matcher import Matcher
from stereoforge.tensors import has_fast_bf16
from stereoforge.unequal.descriptor import SelfSimilarity
from stereoforge.unequal.restorer import Restorer
from stereoforge.upsampling.defects import DefectClassifier
from stereoforge.upsampling.fast import FastUpsampler
from stereoforge.upsampling.fast_objective import UpsamplerObjective
from stereoforge.upsampling.ssdnet import SsdNet


def matcher(width):
    return lambda image: (Matcher(MatcherShape(width=width, updates=1)), (image, image, 32))


def generator(image):
    model = DirectionPrompted(Diffusion(scratch=Scratch(widths=[24, 40, 64], patch=4), steps=1))
    return DirectionObjective(model), ({"left": image, "right": image},)


def fast(image):
    model = FastGenerator(FastShape(widths=[32, 48, 64, 96, 128]))
    return FastObjective(model), ({"left": image, "right": image, "disparity": image[:, :1]},)


def upsampler(image):
    model = FastUpsampler(UpsamplerShape(widths=[32, 64, 96, 128], rounds=2))
    return UpsamplerObjective(model), ({"left": image, "depth": image[:, :1]},)


def backbone(name):
    return lambda image: (Backbone(BackboneShape(name=name)), (image[:2], image[:2], 32))


NETWORKS = {
    "matcher_24": matcher(24),
    "matcher_48": matcher(48),
    "generator": generator,
    "fast": fast,
    **{name: backbone(name) for name in BACKBONES},
    "restorer": lambda image: (Restorer(RestorerShape(widths=[32, 48, 64])), (image,)),
    "descriptor": lambda image: (
        SelfSimilarity(DescriptorShape(channels=24, adaptive=True)),
        (image.repeat(1, 8, 1, 1)[..., ::4, ::4].contiguous(memory_format=torch.channels_last),),
    ),
    "mono": lambda image: (MonoDepth(MonoShape(widths=[16, 24, 32, 48, 64], size=(64, 64))), (image,)),
    "ssdnet": lambda image: (
        SsdNet(SsdNetModel(width=48, blocks=1, patch=4, factor=8)),
        (image[:, :1, ::8, ::8], image),
    ),
    "upsampler": upsampler,
    "classifier": lambda image: (DefectClassifier(ClassifierShape(widths=[16, 24, 64])), (image[:, :1],)),
}


@pytest.mark.skipif(not has_fast_bf16(torch.device("cpu")), reason="this processor trains in float32")
@pytest.mark.parametrize("size", [(64, 64), (128, 256)])
@pytest.mark.parametrize("name", NETWORKS)
def test_every_convolutions_bfloat16_gradient_is_right(name, size):
    model, arguments = NETWORKS[name](torch.rand(4, 3, *size).contiguous(memory_format=torch.channels_last))
    layers, inputs = (
        [layer for layer in model.modules() if isinstance(layer, nn.Conv2d | nn.Conv3d | nn.ConvTranspose3d)],
        {},
    )
    for layer in layers:
        layer.reset_parameters()  # some start at zero
        layer.register_forward_pre_hook(lambda layer, given: inputs.update({layer: given[0].detach()}))
    model(*arguments)
    for layer, x in list(inputs.items()):
        noise, gradients = torch.randn_like(x), []
        for enabled in (False, True):
            torch.full((2**20,), 1e30)  # the faults read stale memory, so leave some that shows
            with torch.autocast("cpu", torch.bfloat16, enabled=enabled):
                gradients += torch.autograd.grad(layer(noise).float().square().sum(), layer.weight)
        assert (gradients[0] - gradients[1]).norm() < 0.03 * gradients[0].norm(), layer
