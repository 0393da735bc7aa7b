"""The DMS generator (Liu et al., 2025): an image and a direction give the next view along, with no disparity."""

from typing import Any

import torch
import torch.nn.functional as F
from diffusers import ConfigMixin, DDPMScheduler, ModelMixin
from diffusers.configuration_utils import register_to_config
from torch import Tensor, nn

from stereoforge.errors import StereoforgeError
from stereoforge.generation.noise import Noised, attenuate, denoise
from stereoforge.generation.parts import Trainable, ViewPipeline, prepare_fine_tuning, stock_parts
from stereoforge.hub import from_hub, pretrained_network
from stereoforge.settings.generation import Diffusion
from stereoforge.tensors import Batch, inference, pad_to_multiple

PROMPTS = ("to left", "to right")


class Prompts(ModelMixin, ConfigMixin):
    """The two prompts' embeddings. There are no others, so the text encoder runs once and is not kept."""

    @register_to_config
    def __init__(self, tokens: int, width: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(torch.randn(len(PROMPTS), tokens, width))


class DmsPipeline(ViewPipeline):
    _optional_components = ["vae"]

    def __init__(self, unet: Any, scheduler: Any, prompts: Prompts, vae: Any = None, steps: int = 32) -> None:
        super().__init__()
        self.register_modules(unet=unet, scheduler=scheduler, prompts=prompts, vae=vae)
        self.register_to_config(steps=steps)

    def __call__(
        self,
        image: Any,
        prompt: str,
        zoom: float = 1.0,
        num_inference_steps: int | None = None,
        generator: torch.Generator | None = None,
        output_type: str = "pil",
    ) -> Any:
        """The view one baseline along. The rescaling trick: enlarged by `zoom`, it moves about 1 / zoom as far."""
        if prompt not in PROMPTS:
            raise StereoforgeError(f"The prompt is '{prompt}', but it must be '{PROMPTS[0]}' or '{PROMPTS[1]}'.")
        source, steps = self.read(image), num_inference_steps or self.config.steps
        with inference(self.unet) as device:
            large = F.interpolate(source.to(device), scale_factor=zoom, mode="bilinear", align_corners=False)
            padded = pad_to_multiple(large, self.multiple)
            encoded = self.codec.encode(padded)
            directions = torch.full((len(source),), PROMPTS.index(prompt), device=device)
            latent = denoise(
                self.scheduler,
                lambda latent, timestep: self.predict(latent, timestep, encoded, directions),
                encoded.shape,
                device,
                steps,
                generator,
            )
            view = self.codec.decode(latent, padded)[..., : large.shape[-2], : large.shape[-1]].clamp(0, 1)
            view = F.interpolate(view, source.shape[-2:], mode="bilinear", align_corners=False, antialias=True)
        return self.output(view, output_type)

    def predict(self, latent: Tensor, timesteps: Tensor, source_latent: Tensor, directions: Tensor) -> Tensor:
        if self.vae is None:
            latent = attenuate(self.scheduler, latent, timesteps)
        return self.unet(torch.cat([source_latent, latent], 1), timesteps, self.prompts.embeddings[directions]).sample


def _encode_prompts(name: str) -> Prompts:
    from transformers import AutoTokenizer, CLIPTextModel

    tokenise = from_hub(AutoTokenizer.from_pretrained, name, subfolder="tokenizer")
    encode = pretrained_network(CLIPTextModel, name, subfolder="text_encoder")
    embeddings = encode(tokenise(list(PROMPTS), padding=True, return_tensors="pt").input_ids)[0]
    prompts = Prompts(*embeddings.shape[1:]).requires_grad_(False)
    prompts.load_state_dict({"embeddings": embeddings})
    return prompts


def _accept_source(unet: Any, *, silent: bool) -> None:
    """Put the source's channels before the noisy ones. If `silent` they start at zero, sparing pretrained weights."""
    old = unet.conv_in
    unet.conv_in = nn.Conv2d(2 * old.in_channels, old.out_channels, old.kernel_size, padding=old.padding)
    if silent:
        weights = {"weight": torch.cat([0 * old.weight, old.weight], 1), "bias": old.bias}
        unet.conv_in.load_state_dict({name: each.detach() for name, each in weights.items()}, assign=True)
    unet.register_to_config(in_channels=2 * old.in_channels)


class DirectionPrompted(Trainable):
    pipeline: DmsPipeline

    def __init__(self, settings: Diffusion) -> None:
        parts, pretrained = stock_parts(settings), settings.pretrained
        unet, scheduler = parts["unet"], DDPMScheduler.from_config(parts.pop("scheduler").config)
        if pretrained:
            prepare_fine_tuning(unet, pretrained.lora_rank)
        _accept_source(unet, silent=pretrained is not None)  # after LoRA has frozen the rest, as this must learn
        prompts = _encode_prompts(pretrained.name) if pretrained else Prompts(1, unet.config.cross_attention_dim)
        super().__init__(DmsPipeline(**parts, scheduler=scheduler, prompts=prompts, steps=settings.steps))
        self.settings = settings


class DirectionObjective(nn.Module):
    """Each unlabelled pair teaches both directions."""

    def __init__(self, model: DirectionPrompted) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        pipeline, left, right = self.model.pipeline, batch["left"], batch["right"]
        sources = torch.cat([right, left])  # in the order of the prompts
        directions = torch.arange(len(PROMPTS), device=left.device).repeat_interleave(len(left))
        encoded = pipeline.codec.encode(sources)
        # Each target is the other direction's source, so a VAE need not see it again.
        targets = encoded.roll(len(left), 0)
        noised = Noised.draw(pipeline.scheduler, targets - encoded if pipeline.vae is None else targets)
        prediction = pipeline.predict(noised.latent, noised.timesteps, encoded, directions)
        return {"latent": F.mse_loss(prediction.float(), noised.target)}
