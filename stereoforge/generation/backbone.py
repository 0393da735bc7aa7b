"""The stock diffusers parts under both generators: a UNet, a noise schedule and a codec."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from diffusers import AutoencoderKL, DDIMScheduler, UNet2DConditionModel
from torch import Tensor

from stereoforge.errors import StereoforgeError
from stereoforge.generation.codecs import LatentCodec, ResidualCodec
from stereoforge.layers import zeroed
from stereoforge.settings.generation import Diffusion, Pretrained, Scratch

TOKEN_WIDTH = 32  # of a from-scratch model's conditioning tokens


@dataclass(frozen=True)
class Backbone:
    unet: Any
    scheduler: Any
    codec: ResidualCodec | LatentCodec

    @property
    def multiple(self) -> int:
        """What an image's sides must be a multiple of."""
        return self.codec.stride * 2 ** (len(self.unet.config.block_out_channels) - 1)


def from_hub(load: Callable[..., Any], name: str, **options: Any) -> Any:
    """Load pretrained weights or stop. There is no falling back on random ones."""
    try:
        return load(name, **options)
    except (OSError, ValueError) as error:
        raise StereoforgeError(
            f"Cannot load the pretrained model '{name}'. Give a hub name that this machine can reach, or a folder "
            f"with a copy of it. The cause: {str(error).splitlines()[0]}"
        ) from error


def _small(scratch: Scratch) -> Backbone:
    codec, plain = ResidualCodec(scratch.patch), len(scratch.widths)
    unet = UNet2DConditionModel(
        in_channels=codec.channels,
        out_channels=codec.channels,
        block_out_channels=scratch.widths,
        down_block_types=["DownBlock2D"] * plain,
        up_block_types=["UpBlock2D"] * plain,
        layers_per_block=1,
        norm_num_groups=8,
        cross_attention_dim=TOKEN_WIDTH,
        attention_head_dim=2,
    )
    zeroed(unet.conv_out)
    # Few levels, so that each is trained often; the last is pure noise. The network predicts the clean image.
    scheduler = DDIMScheduler(
        num_train_timesteps=scratch.noise_levels,
        beta_schedule="squaredcos_cap_v2",
        rescale_betas_zero_snr=True,
        prediction_type="sample",
        timestep_spacing="trailing",
        clip_sample=False,
    )
    return Backbone(unet, scheduler, codec)


def _stable_diffusion(pretrained: Pretrained) -> Backbone:
    unet = from_hub(UNet2DConditionModel.from_pretrained, pretrained.name, subfolder="unet")
    unet.enable_gradient_checkpointing()
    vae = from_hub(
        AutoencoderKL.from_pretrained, pretrained.vae or pretrained.name, subfolder=None if pretrained.vae else "vae"
    )
    scheduler = from_hub(DDIMScheduler.from_pretrained, pretrained.name, subfolder="scheduler", clip_sample=False)
    return Backbone(unet, scheduler, LatentCodec(vae))


def build_backbone(settings: Diffusion) -> Backbone:
    if settings.pretrained:
        return _stable_diffusion(settings.pretrained)
    assert settings.scratch  # the settings have one or the other
    return _small(settings.scratch)


def _alpha(scheduler: Any, timesteps: Tensor, like: Tensor) -> Tensor:
    """ᾱ at each timestep, shaped to broadcast over `like`."""
    return scheduler.alphas_cumprod.to(like.device)[timesteps].view(-1, 1, 1, 1)


@dataclass(frozen=True)
class Noised:
    """Clean latents at random noise levels: z_t = √ᾱ·z_0 + √(1 − ᾱ)·ε."""

    latent: Tensor
    timesteps: Tensor
    alpha: Tensor  # ᾱ, B×1×1×1
    target: Tensor  # what the scheduler's prediction type asks of the network
    prediction_type: str

    @classmethod
    def draw(cls, scheduler: Any, clean: Tensor, noise_offset: float = 0.0) -> "Noised":
        timesteps = torch.randint(scheduler.config.num_train_timesteps, (len(clean),), device=clean.device)
        noise = torch.randn_like(clean) + noise_offset * torch.randn_like(clean[..., :1, :1])
        latent, kind = scheduler.add_noise(clean, noise, timesteps), scheduler.config.prediction_type
        targets = {"sample": clean, "epsilon": noise, "v_prediction": scheduler.get_velocity(clean, noise, timesteps)}
        return cls(latent, timesteps, _alpha(scheduler, timesteps, clean), targets[kind], kind)

    def clean_from(self, prediction: Tensor) -> Tensor:
        """The z_0 that a prediction of the clean latent or of the velocity implies."""
        if self.prediction_type == "sample":
            return prediction
        return self.alpha.sqrt() * self.latent - (1 - self.alpha).sqrt() * prediction


def attenuate(scheduler: Any, latent: Tensor, timesteps: Tensor) -> Tensor:
    """√ᾱ·z_t, a from-scratch network's input. Spared from learning to ignore pure noise, it learns much sooner."""
    return latent * _alpha(scheduler, timesteps, latent).sqrt()


def denoise(
    scheduler: Any, predict: Callable[[Tensor, Tensor], Tensor], like: Tensor, steps: int, generator: torch.Generator
) -> Tensor:
    """Run the sampler from pure noise shaped `like`. The CPU `generator` gives the same noise on every device."""
    latent = torch.randn(like.shape, generator=generator).to(like.device)
    scheduler.set_timesteps(steps)
    for timestep in scheduler.timesteps:
        prediction = predict(latent, timestep.to(like.device)).float()
        latent = scheduler.step(prediction, timestep, latent, generator=generator).prev_sample
    return latent
