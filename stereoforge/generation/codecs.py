"""Between images in [0, 1] and the space that a diffusion model works in. `guess` is a cheap estimate of the image."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn


class ResidualCodec(nn.Module):
    """Pixels, as their difference from the guess, so that an untrained model already returns the guess."""

    GAIN = 4.0  # brings differences within holes to about unit deviation

    def __init__(self, patch: int) -> None:
        super().__init__()
        self.stride, self.channels = patch, 3 * patch**2

    def encode(self, image: Tensor, guess: Tensor | float = 0.5, *, sample: bool = False) -> Tensor:
        return F.pixel_unshuffle((image - guess) * self.GAIN, self.stride)

    def decode(self, latent: Tensor, guess: Tensor) -> Tensor:
        return guess + F.pixel_shuffle(latent.float(), self.stride) / self.GAIN


class LatentCodec(nn.Module):
    """Stable Diffusion's frozen VAE, which has no use for the guess."""

    def __init__(self, vae: Any) -> None:
        super().__init__()
        self.vae = vae.requires_grad_(False)
        self.stride, self.channels = 2 ** (len(vae.config.block_out_channels) - 1), vae.config.latent_channels

    def encode(self, image: Tensor, guess: Tensor | float = 0.5, *, sample: bool = False) -> Tensor:
        posterior = self.vae.encode(2 * image - 1).latent_dist
        return (posterior.sample() if sample else posterior.mean).float() * self.vae.config.scaling_factor

    def decode(self, latent: Tensor, guess: Tensor) -> Tensor:
        return (self.vae.decode(latent / self.vae.config.scaling_factor).sample.float() + 1) / 2
