"""The DMS generator (Liu et al., 2025): an image and a direction give the next view along, with no disparity."""

from typing import Any

import torch
import torch.nn.functional as F
from diffusers import DDPMScheduler
from torch import Tensor, nn

from stereoforge.generation.backbone import Noised, attenuate, build_backbone, denoise, from_hub
from stereoforge.settings.generation import Diffusion
from stereoforge.tensors import Batch, inference, pad_to_multiple

PROMPTS = ("to left", "to right")
TO_LEFT, TO_RIGHT = range(2)


def _encode_prompts(name: str) -> Tensor:
    from transformers import AutoTokenizer, CLIPTextModel

    tokens = from_hub(AutoTokenizer.from_pretrained, name, subfolder="tokenizer")(
        list(PROMPTS), padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        return from_hub(CLIPTextModel.from_pretrained, name, subfolder="text_encoder")(tokens.input_ids)[0].float()


def _accept_source(unet: Any, *, silent: bool) -> None:
    """Put the source's channels before the noisy ones. If `silent` they start at zero, sparing pretrained weights."""
    old = unet.conv_in
    unet.conv_in = nn.Conv2d(2 * old.in_channels, old.out_channels, old.kernel_size, padding=old.padding)
    if silent:
        unet.conv_in.load_state_dict({"weight": torch.cat([0 * old.weight, old.weight], 1), "bias": old.bias})
    unet.register_to_config(in_channels=2 * old.in_channels)


class DirectionPrompted(nn.Module):
    def __init__(self, settings: Diffusion) -> None:
        super().__init__()
        self.settings = settings
        backbone = build_backbone(settings)
        self.unet, self.codec, self.multiple = backbone.unet, backbone.codec, backbone.multiple
        self.scheduler = DDPMScheduler.from_config(backbone.scheduler.config)
        _accept_source(self.unet, silent=settings.pretrained is not None)
        if settings.pretrained:
            self.prompts = nn.Parameter(_encode_prompts(settings.pretrained.name), requires_grad=False)
        else:
            self.prompts = nn.Parameter(torch.randn(len(PROMPTS), 1, self.unet.config.cross_attention_dim))

    def forward(self, latent: Tensor, timesteps: Tensor, source_latent: Tensor, directions: Tensor) -> Tensor:
        if self.settings.scratch:
            latent = attenuate(self.scheduler, latent, timesteps)
        return self.unet(torch.cat([source_latent, latent], 1), timesteps, self.prompts[directions]).sample

    def generate(self, source: Tensor, direction: int, generator: torch.Generator, zoom: float = 1.0) -> Tensor:
        """The view one baseline along. The rescaling trick: enlarged by `zoom`, it moves about 1 / zoom as far."""
        with inference(self) as device:
            large = F.interpolate(source.to(device), scale_factor=zoom, mode="bilinear", align_corners=False)
            padded = pad_to_multiple(large, self.multiple)
            encoded, directions = self.codec.encode(padded), torch.full((len(source),), direction, device=device)
            latent = denoise(
                self.scheduler, lambda z, t: self(z, t, encoded, directions), encoded, self.settings.steps, generator
            )
            view = self.codec.decode(latent, padded)[..., : large.shape[-2], : large.shape[-1]].clamp(0, 1)
            return F.interpolate(view, source.shape[-2:], mode="bilinear", align_corners=False, antialias=True)


class DirectionObjective(nn.Module):
    """Each unlabelled pair teaches both directions."""

    def __init__(self, model: DirectionPrompted) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        model, left, right = self.model, batch["left"], batch["right"]
        sources, targets = torch.cat([right, left]), torch.cat([left, right])
        directions = torch.tensor([TO_LEFT, TO_RIGHT], device=left.device).repeat_interleave(len(left))
        noised = Noised.draw(model.scheduler, model.codec.encode(targets, sources))
        prediction = model(noised.latent, noised.timesteps, model.codec.encode(sources), directions)
        return {"latent": F.mse_loss(prediction.float(), noised.target)}
