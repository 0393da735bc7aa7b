"""GenStereo (Qiao et al., 2025): an image and its disparity give the view from another place on the baseline."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from diffusers import DDIMScheduler
from diffusers.models.controlnets.controlnet import ControlNetConditioningEmbedding
from torch import Tensor, nn

from stereoforge.generation.attention import use_joint_attention
from stereoforge.generation.backbone import Noised, attenuate, build_backbone, denoise, from_hub
from stereoforge.generation.warping import WarpedView, drop_pixels, warp_view
from stereoforge.geometry.warp import backward_warp
from stereoforge.layers import zeroed
from stereoforge.settings.generation import GenStereoShape, GenStereoTraining
from stereoforge.tensors import Batch, inference, pad_to_multiple
from stereoforge.training.augment import chance, uniform

CLIP_MEAN, CLIP_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
NOISE_OFFSET = 0.05
MAX_SNR_WEIGHT = 5.0


def coordinate_embedding(like: Tensor) -> Tensor:
    """u, v, and their sines and cosines at frequencies 1 and 2, with u = x / W and v = y / H."""
    rows, columns = (torch.arange(extent, device=like.device) / extent for extent in like.shape[-2:])
    uv = torch.stack(torch.meshgrid(columns, rows, indexing="xy"))
    return torch.cat([uv, uv.sin(), uv.cos(), (2 * uv).sin(), (2 * uv).cos()]).expand(len(like), -1, -1, -1)


@dataclass(frozen=True)
class Conditions:
    """Everything that stays the same over the sampling steps."""

    view: Tensor
    tokens: Tensor
    reference: dict[str, Tensor]
    guess: Tensor | None  # the filled warp, folded like a latent, which a pixel-space model corrects

    def unguided(self) -> "Conditions":
        return replace(self, tokens=torch.zeros_like(self.tokens), reference={})


class GenStereo(nn.Module):
    def __init__(self, settings: GenStereoShape) -> None:
        super().__init__()
        self.settings = settings
        backbone = build_backbone(settings)
        self.unet, self.codec, self.scheduler = backbone.unet, backbone.codec, backbone.scheduler
        self.multiple = backbone.multiple
        self.image_encoder = None
        if settings.pretrained:
            self.scheduler = DDIMScheduler.from_config(
                self.scheduler.config,
                prediction_type="v_prediction",
                rescale_betas_zero_snr=True,
                timestep_spacing="trailing",
            )
        if settings.pretrained and (name := settings.pretrained.image_encoder):
            from transformers import CLIPVisionModelWithProjection as Encoder

            self.image_encoder = from_hub(Encoder.from_pretrained, name, subfolder="image_encoder").requires_grad_(
                False
            )
        else:
            self.token = nn.Parameter(torch.randn(1, 1, self.unet.config.cross_attention_dim))
        use_joint_attention(self.unet)
        self.reference_unet = copy.deepcopy(self.unet) if settings.reference_unet else None
        widths = tuple(16 << level for level in range(self.codec.stride.bit_length()))
        self.embed = ControlNetConditioningEmbedding(self.unet.conv_in.out_channels, 14, widths)
        self.fusion = zeroed(nn.Conv2d(7, 1, 3, padding=1))

    def conditions(self, source: Tensor, view: WarpedView, *, guided: bool = True) -> Conditions:
        coordinates = coordinate_embedding(source)
        moved = backward_warp(coordinates, view.disparity, -view.offset) * view.known
        stack = torch.cat([moved, (~view.known).float(), 2 * view.blank - 1], 1)
        guess = self.codec.encode(view.filled) if self.settings.scratch else None
        conditions = Conditions(self.embed(stack), self._tokens(source), {}, guess)
        if not guided:
            return conditions.unguided()
        if self.reference_unet is not None:
            own = self.embed(torch.cat([coordinates, torch.zeros_like(source[:, :1]), 2 * source - 1], 1))
            latent = self.codec.encode(source, sample=self.training)
            _run(self.reference_unet, latent, 0, own, conditions.tokens, record=conditions.reference)
        return conditions

    def forward(self, latent: Tensor, timesteps: Tensor, conditions: Conditions) -> Tensor:
        if conditions.guess is not None:
            latent = conditions.guess + attenuate(self.scheduler, latent, timesteps)
        return _run(self.unet, latent, timesteps, conditions.view, conditions.tokens, reference=conditions.reference)

    def fuse(self, generated: Tensor, view: WarpedView) -> Tensor:
        """Adaptive fusion: a learned share of the warp where there is one, the generator alone in holes."""
        trust = self.fusion(torch.cat([generated, view.blank, view.known.float()], 1)).float().sigmoid()
        return torch.lerp(generated, view.filled, trust * view.known)

    def generate(self, source: Tensor, disparity: Tensor, offset: float, generator: torch.Generator) -> Tensor:
        """The view from `offset` baselines to the right of `source`, at the same size."""
        if offset < 0:  # the model only knows how to step right
            return self.generate(source.flip(-1), disparity.flip(-1), -offset, generator).flip(-1)
        height, width = source.shape[-2:]
        with inference(self) as device:
            source = pad_to_multiple(source.to(device), self.multiple)
            view = warp_view(source, pad_to_multiple(disparity.to(device), self.multiple), offset)
            conditions = self.conditions(source, view)

            def predict(latent: Tensor, timestep: Tensor) -> Tensor:
                guided = self(latent, timestep, conditions)
                if self.settings.guidance == 1:
                    return guided
                return torch.lerp(self(latent, timestep, conditions.unguided()), guided, self.settings.guidance)

            like = source.new_empty(len(source), self.codec.channels, *conditions.view.shape[-2:])
            latent = denoise(self.scheduler, predict, like, self.settings.steps, generator)
            return self.fuse(self.codec.decode(latent, view.filled).clamp(0, 1), view)[..., :height, :width]

    def _tokens(self, source: Tensor) -> Tensor:
        if self.image_encoder is None:
            return self.token.expand(len(source), -1, -1)
        small = F.interpolate(source, self.image_encoder.config.image_size, mode="bicubic", antialias=True)
        mean, deviation = (small.new_tensor(values).view(1, 3, 1, 1) for values in (CLIP_MEAN, CLIP_STD))
        embedding = self.image_encoder((small - mean) / deviation).image_embeds[:, None]
        return F.pad(embedding, (0, self.unet.config.cross_attention_dim - embedding.shape[-1]))


def _run(
    unet: Any, latent: Tensor, timesteps: Tensor | int, added: Tensor, tokens: Tensor, **attention: dict
) -> Tensor:
    """A stock UNet, with `added` summed into the output of its first convolution."""
    with unet.conv_in.register_forward_hook(lambda _layer, _inputs, output: output + added):
        return unet(latent, timesteps, tokens, cross_attention_kwargs=attention).sample


class GenStereoObjective(nn.Module):
    """The latent loss, and the pixel loss on the fused estimate of the clean image."""

    def __init__(self, model: GenStereo, settings: GenStereoTraining) -> None:
        super().__init__()
        self.model, self.settings = model, settings

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        model, left, right = self.model, batch["left"], batch["right"]
        view = warp_view(left, batch["disparity"])
        keep = torch.where(chance(left, self.settings.disparity_dropout), uniform(left, 0, 1), 1.0)
        view = drop_pixels(view, torch.rand_like(view.disparity) < keep)
        conditions = model.conditions(left, view, guided=torch.rand(()).item() >= self.settings.guidance_dropout)

        noised = Noised.draw(model.scheduler, model.codec.encode(right, view.filled, sample=True), NOISE_OFFSET)
        prediction = model(noised.latent, noised.timesteps, conditions).float()
        # min(SNR + 1, 5) / (SNR + 1), where SNR + 1 = 1 / (1 − ᾱ). Unlike textbook Min-SNR it is not 0 at pure noise.
        weight = (MAX_SNR_WEIGHT * (1 - noised.alpha)).clamp(max=1)
        fused = model.fuse(model.codec.decode(noised.clean_from(prediction), view.filled), view)
        return {
            "latent": (weight * (prediction - noised.target).square()).mean(),
            "pixel": self.settings.pixel_weight * F.mse_loss(fused, right),
        }
