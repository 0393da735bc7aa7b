"""Building and training GenStereo."""

import copy
from typing import Any

import torch
import torch.nn.functional as F
from diffusers import DDIMScheduler
from torch import Tensor, nn

from stereoforge.generation.genstereo_pipeline import GenStereoLayers, GenStereoPipeline
from stereoforge.generation.noise import Noised
from stereoforge.generation.parts import Trainable, prepare_fine_tuning, stock_parts
from stereoforge.generation.released import is_released, released_parts
from stereoforge.generation.warping import drop_pixels, warp_view
from stereoforge.hub import pretrained_network
from stereoforge.settings.generation import GenStereoShape, GenStereoTraining, Pretrained
from stereoforge.tensors import Batch
from stereoforge.training.augment import chance, uniform

NOISE_OFFSET = 0.05
MAX_SNR_WEIGHT = 5.0


def _new_parts(settings: GenStereoShape) -> dict[str, Any]:
    parts = stock_parts(settings)
    unet, token_width = parts["unet"], parts["unet"].config.cross_attention_dim
    if settings.pretrained and (name := settings.pretrained.image_encoder):
        from transformers import CLIPVisionModelWithProjection

        parts["image_encoder"] = pretrained_network(CLIPVisionModelWithProjection, name, subfolder="image_encoder")
        token_width = None
    stride = settings.scratch.patch if settings.scratch else 2 ** (len(parts["vae"].config.block_out_channels) - 1)
    return parts | {
        "reference_unet": copy.deepcopy(unet) if settings.reference_unet else None,
        "layers": GenStereoLayers(unet.conv_in.out_channels, stride, token_width),
    }


def _fine_tuned(parts: dict[str, Any], pretrained: Pretrained) -> dict[str, Any]:
    """The paper's noise schedule, and its choice of what learns."""
    prepare_fine_tuning(parts["unet"], pretrained.lora_rank)
    frozen = [parts["vae"], parts.get("image_encoder")]
    if (reference := parts["reference_unet"]) is not None:
        prepare_fine_tuning(reference, pretrained.lora_rank)
        frozen += [reference.conv_norm_out, reference.conv_out]
        if not pretrained.lora_rank:  # an adapter's random half cannot come back with the base model
            frozen.append(reference.up_blocks[-1])
    for part in filter(None, frozen):
        part.requires_grad_(False)
    schedule = {"prediction_type": "v_prediction", "rescale_betas_zero_snr": True, "timestep_spacing": "trailing"}
    return parts | {"scheduler": DDIMScheduler.from_config(parts["scheduler"].config, **schedule)}


class GenStereo(Trainable):
    pipeline: GenStereoPipeline

    def __init__(self, settings: GenStereoShape) -> None:
        pretrained = settings.pretrained
        parts = released_parts(pretrained) if pretrained and is_released(pretrained.name) else _new_parts(settings)
        sampling = settings.model_dump(include={"steps", "guidance", "mask_opening"})
        super().__init__(GenStereoPipeline(**_fine_tuned(parts, pretrained) if pretrained else parts, **sampling))
        self.settings = settings


class GenStereoObjective(nn.Module):
    """The latent loss, and the pixel loss on the fused estimate of the clean image."""

    def __init__(self, model: GenStereo, settings: GenStereoTraining) -> None:
        super().__init__()
        self.model, self.settings = model, settings

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        pipeline, left, right = self.model.pipeline, batch["left"], batch["right"]
        view = warp_view(left, batch["disparity"])
        keep = torch.where(chance(left, self.settings.disparity_dropout), uniform(left, 0, 1), 1.0)
        view = drop_pixels(view, torch.rand_like(view.disparity) < keep)
        conditions = pipeline.conditions(view, guided=torch.rand(()).item() >= self.settings.guidance_dropout)

        noised = Noised.draw(pipeline.scheduler, pipeline.codec.encode(right, view.filled, sample=True), NOISE_OFFSET)
        prediction = pipeline.predict(noised.latent, noised.timesteps, conditions).float()
        # min(SNR + 1, 5) / (SNR + 1), where SNR + 1 = 1 / (1 − ᾱ). Unlike textbook Min-SNR it is not 0 at pure noise.
        weight = (MAX_SNR_WEIGHT * (1 - noised.alpha)).clamp(max=1)
        fused = pipeline.fuse(pipeline.codec.decode(noised.clean_from(prediction), view.filled), view)
        return {
            "latent": (weight * (prediction - noised.target).square()).mean(),
            "pixel": self.settings.pixel_weight * F.mse_loss(fused, right),
        }
