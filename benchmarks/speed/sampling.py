"""GenStereo's sampling, with random weights, beside our rewriting of its authors' procedure."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
from diffusers import AutoencoderKL, DDIMScheduler, UNet2DConditionModel
from diffusers.models.attention_processor import AttnProcessor2_0
from torch import Tensor

from benchmarks.speed import inputs
from benchmarks.speed.race import Contender, Race, Work
from stereoforge.generation.genstereo import GenStereo
from stereoforge.generation.genstereo_pipeline import GenStereoLayers, GenStereoPipeline
from stereoforge.generation.noise import attenuate, denoise
from stereoforge.generation.warping import WarpedView, complete, warp_view
from stereoforge.settings.generation import GenStereoShape, Scratch
from stereoforge.tensors import as_tensor, best_device, has_fast_bf16

GUIDANCE = 1.5


class AuthorsAttention:
    """Projects the reference at every step, lets both halves of the batch attend to it, then redoes the unguided."""

    def __init__(self, name: str, bank: dict[str, Tensor], writes: bool) -> None:
        self.name, self.bank, self.writes, self.attend = name, bank, writes, AttnProcessor2_0()

    def __call__(self, layer: Any, tokens: Tensor, encoder_hidden_states: Tensor | None = None, **_: Any) -> Tensor:
        if encoder_hidden_states is not None or self.writes:
            self.bank[self.name] = tokens
            return self.attend(layer, tokens, encoder_hidden_states)
        joint = self.attend(layer, tokens, torch.cat([tokens, self.bank[self.name]], 1))
        return torch.cat([joint[:1], self.attend(layer, tokens[1:])])


def _through(unet: Any, latent: Tensor, timestep: Tensor | int, added: Tensor, tokens: Tensor) -> Tensor:
    with unet.conv_in.register_forward_hook(lambda _layer, _inputs, output: output + added):
        return unet(latent.to(unet.dtype).repeat(2, 1, 1, 1), timestep, tokens).sample


@torch.no_grad()
def as_the_authors(pipeline: GenStereoPipeline, view: WarpedView, steps: int, generator: Any = None) -> Tensor:
    """At the precision of the pipeline's weights. Both networks run on a guided and an unguided copy."""
    bank, dtype = dict[str, Tensor](), pipeline.unet.dtype
    for unet in (pipeline.reference_unet, pipeline.unet):
        writes = unet is pipeline.reference_unet
        unet.set_attn_processor({name: AuthorsAttention(name, bank, writes) for name in unet.attn_processors})
    own, other = (pipeline.layers.embed(each.to(dtype).contiguous()) for each in pipeline.stacks(view))
    tokens = torch.cat([pipeline.layers.token, torch.zeros_like(pipeline.layers.token)])
    _through(pipeline.reference_unet, pipeline.codec.encode(view.source.to(dtype).contiguous()), 0, own, tokens)

    def predict(latent: Tensor, timestep: Tensor) -> Tensor:
        if pipeline.vae is None:
            latent = pipeline.codec.encode(view.filled) + attenuate(pipeline.scheduler, latent, timestep)
        guided, unguided = _through(pipeline.unet, latent, timestep, other, tokens).chunk(2)
        return unguided + GUIDANCE * (guided - unguided)

    shape = 1, pipeline.unet.config.out_channels, *other.shape[-2:]
    latent = denoise(pipeline.scheduler, predict, shape, other.device, steps, generator)
    return pipeline.fuse(pipeline.codec.decode(latent.to(dtype), view.filled).clamp(0, 1), view)


def _stable_diffusion() -> GenStereoPipeline:
    """Version 1.5's shapes, without CLIP. The two UNets share their storage, so that all the contenders fit."""
    blocks = {"down_block_types": ("DownEncoderBlock2D",) * 4, "up_block_types": ("UpDecoderBlock2D",) * 4}
    with torch.device("meta"):
        unet, reference = (UNet2DConditionModel(sample_size=64, cross_attention_dim=768) for _ in range(2))
        vae = AutoencoderKL(block_out_channels=(128, 256, 512, 512), layers_per_block=2, **blocks)
    noise = 0.02 * torch.randn(2**25, device=best_device())  # drawing every weight would outlast the race
    for network in (unet, vae):
        weights = {name: noise[: each.numel()].view(each.shape).clone() for name, each in network.state_dict().items()}
        network.load_state_dict(weights, assign=True)
    reference.load_state_dict(unet.state_dict(), assign=True)
    scheduler = DDIMScheduler(prediction_type="v_prediction", timestep_spacing="trailing", clip_sample=False)
    return GenStereoPipeline(unet.eval(), scheduler, GenStereoLayers(320, 8, 768), reference.eval(), vae.eval())


def _small() -> GenStereoPipeline:
    return GenStereo(GenStereoShape(scratch=Scratch(widths=[32, 64, 64], noise_levels=4), steps=4)).eval().pipeline


def _work(build: Any, size: inputs.Size, steps: int, precision: torch.dtype | None) -> Work:
    sample, pipeline = inputs.pair(size), build().to(best_device())
    view = warp_view(as_tensor(sample.left), complete(as_tensor(sample.truth))).to(best_device())
    if precision:
        for part in filter(None, (pipeline.unet, pipeline.reference_unet, pipeline.vae, pipeline.layers)):
            torch.nn.Module.to(part, precision)  # diffusers' own method warns
        pipeline.layers.fusion.float()
        return partial(as_the_authors, pipeline, view, steps)
    return partial(pipeline.paint, view, None, steps=steps, guidance=GUIDANCE)


def races(_: Path) -> Iterator[Race]:
    precisions = {"float32": torch.float32} | ({"bfloat16": torch.bfloat16} if has_fast_bf16(best_device()) else {})
    full = ((256, 256), 10) if best_device().type == "cpu" else ((512, 512), 50)
    for title, build, (size, steps) in (("small", _small, ((256, 512), 4)), ("full-size", _stable_diffusion, full)):
        work = partial(partial, _work, build, size, steps)
        contenders: dict[str, Contender] = {
            f"the authors' way, {name}": work(each) for name, each in precisions.items()
        }
        yield Race(f"{title} GenStereo, {steps} steps at {inputs.titled(size)}", contenders | {"ours": work(None)})
