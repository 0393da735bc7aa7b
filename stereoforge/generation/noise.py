"""Adding noise and taking it away, for all three generators."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from diffusers import DDIMScheduler
from torch import Tensor

from stereoforge.errors import StereoforgeError
from stereoforge.training.augment import white_noise


def short_schedule(levels: int) -> Any:
    """Few levels, so that each is trained often; the last is pure noise. The network predicts the clean image."""
    return DDIMScheduler(
        num_train_timesteps=levels,
        beta_schedule="squaredcos_cap_v2",
        rescale_betas_zero_snr=True,
        prediction_type="sample",
        timestep_spacing="trailing",
        clip_sample=False,
    )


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
        noise = white_noise(clean) + noise_offset * torch.randn_like(clean[..., :1, :1])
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
    scheduler: Any,
    predict: Callable[[Tensor, Tensor], Tensor],
    shape: Sequence[int],
    device: torch.device,
    steps: int,
    generator: torch.Generator | None,
) -> Tensor:
    """Run the sampler from pure noise. A CPU `generator` gives the same noise on every device."""
    if steps > (levels := scheduler.config.num_train_timesteps):
        raise StereoforgeError(f"This generator has {levels} noise levels, so it cannot take {steps} steps.")
    latent = torch.randn(shape, generator=generator).to(device)
    scheduler = copy.copy(scheduler)  # threads share the model
    scheduler.set_timesteps(steps)
    for timestep, there in zip(scheduler.timesteps, scheduler.timesteps.to(device), strict=True):
        prediction = predict(latent, there).float()
        latent = scheduler.step(prediction, timestep, latent, generator=generator).prev_sample
    return latent
