"""Between images in [0, 1] and the space that a diffusion model works in. `guess` is a cheap estimate of the image."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from diffusers.models.autoencoders.vae import DiagonalGaussianDistribution
from safetensors.torch import load_file, save_file
from torch import Tensor

from stereoforge.io.atomic import replacing


@dataclass(frozen=True)
class ResidualCodec:
    """Pixels, as their difference from the guess, so that an untrained model already returns the guess."""

    GAIN = 4.0  # brings differences within holes to about unit deviation

    stride: int

    def encode(self, image: Tensor, guess: Tensor | float = 0.5, *, sample: bool = False) -> Tensor:
        return F.pixel_unshuffle((image - guess) * self.GAIN, self.stride)

    def decode(self, latent: Tensor, guess: Tensor) -> Tensor:
        return guess + F.pixel_shuffle(latent.float(), self.stride) / self.GAIN


@dataclass(frozen=True)
class LatentCodec:
    """Stable Diffusion's frozen VAE, which has no use for the guess.

    A `cache` holds each image's posterior under a digest of its pixels, so a crop never gets its whole frame's.
    """

    vae: Any
    cache: Path | None = None

    @property
    def stride(self) -> int:
        return 2 ** (len(self.vae.config.block_out_channels) - 1)

    def encode(self, image: Tensor, guess: Tensor | float = 0.5, *, sample: bool = False) -> Tensor:
        cache = self.cache
        moments = torch.cat([self._cached(each, cache) for each in image.split(1)]) if cache else self._moments(image)
        posterior = DiagonalGaussianDistribution(moments.float())
        return (posterior.sample() if sample else posterior.mean) * self.vae.config.scaling_factor

    def decode(self, latent: Tensor, guess: Tensor) -> Tensor:
        return (self.vae.decode(latent / self.vae.config.scaling_factor).sample.float() + 1) / 2

    def _moments(self, image: Tensor) -> Tensor:
        return self.vae.encode(2 * image - 1).latent_dist.parameters

    def _cached(self, image: Tensor, cache: Path) -> Tensor:
        path = cache / hashlib.sha256(image.cpu().numpy().tobytes()).hexdigest()
        if not path.exists():
            with replacing(path) as partial:
                save_file({"moments": self._moments(image).contiguous()}, partial)
        return load_file(path)["moments"].to(image.device)
