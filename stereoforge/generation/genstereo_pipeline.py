"""GenStereo (Qiao et al., 2025): an image and its disparity give the view from another place on the baseline."""

from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from diffusers import ConfigMixin, ModelMixin
from diffusers.configuration_utils import register_to_config
from diffusers.models.controlnets.controlnet import ControlNetConditioningEmbedding
from torch import Tensor, nn

from stereoforge.generation.attention import Reference, as_reference, use_joint_attention
from stereoforge.generation.given import checked
from stereoforge.generation.noise import attenuate, denoise
from stereoforge.generation.painter import Painter
from stereoforge.generation.parts import ViewPipeline
from stereoforge.generation.warping import WarpedView, warp_view
from stereoforge.geometry.warp import backward_warp
from stereoforge.hub import CLIP, normalise
from stereoforge.layers import zeroed
from stereoforge.tensors import as_tensor, inference


def coordinate_embedding(like: Tensor) -> Tensor:
    """u, v, and their sines and cosines at frequencies 1 and 2, with u = x / W and v = y / H."""
    rows, columns = (torch.arange(extent, device=like.device) / extent for extent in like.shape[-2:])
    uv = torch.stack(torch.meshgrid(columns, rows, indexing="xy"))
    return torch.cat([uv, uv.sin(), uv.cos(), (2 * uv).sin(), (2 * uv).cos()]).expand(len(like), -1, -1, -1)


def opened(known: Tensor, width: int) -> Tensor:
    """Without the runs that are shorter than `width`, which is odd."""
    widen = nn.MaxPool2d((1, width), 1, (0, width // 2))
    return widen(-widen(-known.float()))


class GenStereoLayers(ModelMixin, ConfigMixin):
    """What GenStereo adds to the stock parts. With a `token_width`, a learned token stands in for CLIP's."""

    @register_to_config
    def __init__(self, channels: int, stride: int, token_width: int | None = None) -> None:
        super().__init__()
        widths = tuple(16 << level for level in range(stride.bit_length()))
        self.embed = ControlNetConditioningEmbedding(channels, 14, widths)
        self.fusion = zeroed(nn.Conv2d(7, 1, 3, padding=1))
        self.token = nn.Parameter(torch.randn(1, 1, token_width)) if token_width else None


@dataclass(frozen=True)
class Conditions:
    """Everything that stays the same over the sampling steps."""

    view: Tensor
    tokens: Tensor
    reference: Reference
    guess: Tensor | None  # the filled warp, folded like a latent, which a pixel-space model corrects

    def unguided(self) -> "Conditions":
        return replace(self, tokens=torch.zeros_like(self.tokens), reference={})

    def and_unguided(self) -> "Conditions":
        """A batch twice as long, whose second half is unguided."""
        view, tokens = torch.cat([self.view] * 2), torch.cat([self.tokens, self.unguided().tokens])
        return Conditions(view, tokens, self.reference, None if self.guess is None else torch.cat([self.guess] * 2))


class GenStereoPipeline(ViewPipeline, Painter):
    _optional_components = ["reference_unet", "vae", "image_encoder"]

    def __init__(
        self,
        unet: Any,
        scheduler: Any,
        layers: GenStereoLayers,
        reference_unet: Any = None,
        vae: Any = None,
        image_encoder: Any = None,
        steps: int = 50,
        guidance: float = 1.5,
        mask_opening: int = 3,
    ) -> None:
        super().__init__()
        self.register_modules(unet=unet, scheduler=scheduler, layers=layers, reference_unet=reference_unet)
        self.register_modules(vae=vae, image_encoder=image_encoder)
        self.register_to_config(steps=steps, guidance=guidance, mask_opening=mask_opening)
        for network in filter(None, (unet, reference_unet)):
            use_joint_attention(network)

    def __call__(
        self,
        image: Any,
        disparity: Any,
        offset: float = 1.0,
        num_inference_steps: int | None = None,
        guidance_scale: float | None = None,
        generator: torch.Generator | None = None,
        output_type: str = "pil",
    ) -> Any:
        """The view `offset` baselines to the right, at the image's size. `disparity` is in pixels, inf if unknown."""
        source = self.read(image)
        disparity = checked(torch.as_tensor(disparity).squeeze().numpy(force=True), tuple(source.shape[-2:]))
        view = warp_view(source, as_tensor(disparity, source.device).expand_as(source[:, :1]), offset)
        return self.output(self.paint(view, generator, steps=num_inference_steps, guidance=guidance_scale), output_type)

    @property
    def most_pixels(self) -> int:
        """Stable Diffusion repeats itself on much more than it was trained on."""
        side = self.unet.config.sample_size
        return 2 * (side * self.codec.stride) ** 2 if side else super().most_pixels

    @staticmethod
    def stacks(view: WarpedView) -> tuple[Tensor, Tensor]:
        """Coordinates, holes and image: the source's, and the new view's."""
        source, coordinates = view.source, coordinate_embedding(view.source)
        moved = backward_warp(coordinates, view.disparity, -view.offset) * view.known
        own = torch.cat([coordinates, torch.zeros_like(source[:, :1]), 2 * source - 1], 1)
        return own, torch.cat([moved, (~view.known).float(), 2 * view.blank - 1], 1)

    def conditions(self, view: WarpedView, *, guided: bool = True) -> Conditions:
        source, (own, stack) = view.source, self.stacks(view)
        guess = self.codec.encode(view.filled) if self.vae is None else None
        conditions = Conditions(self.layers.embed(stack), self._tokens(source), {}, guess)
        if not guided:
            return conditions.unguided()
        if self.reference_unet is None:
            return conditions
        latent, recorded = self.codec.encode(source, sample=self.unet.training), dict[str, Tensor]()
        start = source.new_zeros((), dtype=torch.long)
        _run(self.reference_unet, latent, start, self.layers.embed(own), conditions.tokens, record=recorded)
        return replace(conditions, reference=as_reference(self.unet, recorded))

    def predict(self, latent: Tensor, timesteps: Tensor, conditions: Conditions) -> Tensor:
        if conditions.guess is not None:
            latent = conditions.guess + attenuate(self.scheduler, latent, timesteps)
        return _run(self.unet, latent, timesteps, conditions.view, conditions.tokens, reference=conditions.reference)

    def fuse(self, generated: Tensor, view: WarpedView) -> Tensor:
        """Adaptive fusion: a learned share of the warp where there is one, the generator alone in holes."""
        known = opened(view.known, self.config.mask_opening)
        trust = self.layers.fusion(torch.cat([generated, view.blank, known], 1)).float().sigmoid()
        return torch.lerp(generated, view.filled, trust * known)

    def _paint(self, view: WarpedView, generator: torch.Generator | None, **options: Any) -> Tensor:
        steps, guidance = (options.get(name) or self.config[name] for name in ("steps", "guidance"))
        with inference(self.unet) as device:
            view = view.to(device)
            conditions = self.conditions(view) if guidance == 1 else self.conditions(view).and_unguided()

            def predict(latent: Tensor, timestep: Tensor) -> Tensor:
                if guidance == 1:
                    return self.predict(latent, timestep, conditions)
                guided, unguided = self.predict(torch.cat([latent, latent]), timestep, conditions).float().chunk(2)
                return torch.lerp(unguided, guided, guidance)

            shape = len(view.source), self.unet.config.out_channels, *conditions.view.shape[-2:]
            latent = denoise(self.scheduler, predict, shape, device, steps, generator)
            return self.fuse(self.codec.decode(latent, view.filled).clamp(0, 1), view)

    def _tokens(self, source: Tensor) -> Tensor:
        if self.image_encoder is None:
            return self.layers.token.expand(len(source), -1, -1)
        small = F.interpolate(source, self.image_encoder.config.image_size, mode="bicubic", antialias=True)
        embedding = self.image_encoder(normalise(small, CLIP)).image_embeds[:, None]
        return F.pad(embedding, (0, self.unet.config.cross_attention_dim - embedding.shape[-1]))


def _run(unet: Any, latent: Tensor, timesteps: Tensor, added: Tensor, tokens: Tensor, **attention: dict) -> Tensor:
    """A stock UNet, with `added` summed into the output of its first convolution."""
    with unet.conv_in.register_forward_hook(lambda _layer, _inputs, output: output + added):
        return unet(latent, timesteps, tokens, cross_attention_kwargs=attention).sample
