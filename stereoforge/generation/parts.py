"""What the two papers' generators share: stock diffusers parts, a pipeline of them, and a way to train that."""

import math
from pathlib import Path
from typing import Any

from diffusers import AutoencoderKL, DDIMScheduler, DiffusionPipeline, ImagePipelineOutput, UNet2DConditionModel
from diffusers.image_processor import VaeImageProcessor
from torch import Tensor, nn

from stereoforge.generation.codecs import LatentCodec, ResidualCodec
from stereoforge.generation.noise import short_schedule
from stereoforge.hub import from_hub, pretrained_network
from stereoforge.layers import zeroed
from stereoforge.settings.generation import Diffusion, Scratch

TOKEN_WIDTH = 32  # of a from-scratch model's conditioning tokens


def _small_unet(scratch: Scratch) -> Any:
    channels, plain = 3 * scratch.patch**2, len(scratch.widths)
    unet = UNet2DConditionModel(
        in_channels=channels,
        out_channels=channels,
        block_out_channels=scratch.widths,
        down_block_types=["DownBlock2D"] * plain,
        up_block_types=["UpBlock2D"] * plain,
        layers_per_block=1,
        norm_num_groups=8,
        cross_attention_dim=TOKEN_WIDTH,
        attention_head_dim=2,
    )
    zeroed(unet.conv_out)
    return unet


def stock_parts(settings: Diffusion) -> dict[str, Any]:
    """A UNet, a scheduler and, unless the model works on pixels, a frozen VAE."""
    if settings.scratch:
        return {"unet": _small_unet(settings.scratch), "scheduler": short_schedule(settings.scratch.noise_levels)}
    assert settings.pretrained  # the settings have one or the other
    name, vae = settings.pretrained.name, settings.pretrained.vae
    return {
        "unet": pretrained_network(UNet2DConditionModel, name, subfolder="unet"),
        "scheduler": from_hub(DDIMScheduler.from_pretrained, name, subfolder="scheduler", clip_sample=False),
        "vae": pretrained_network(AutoencoderKL, vae or name, subfolder=None if vae else "vae").requires_grad_(False),
    }


def prepare_fine_tuning(unet: Any, lora_rank: int | None) -> None:
    unet.enable_gradient_checkpointing()
    if lora_rank:
        from peft import LoraConfig

        attention = ["to_q", "to_k", "to_v", "to_out.0"]
        unet.add_adapter(LoraConfig(r=lora_rank, lora_alpha=lora_rank, target_modules=attention))


class ViewPipeline(DiffusionPipeline):
    """Works in a VAE's latents or, without one, on pixels folded into channels."""

    latent_cache: Path | None = None

    @property
    def codec(self) -> LatentCodec | ResidualCodec:
        if self.vae is None:
            return ResidualCodec(math.isqrt(self.unet.config.out_channels // 3))
        return LatentCodec(self.vae, self.latent_cache)

    @property
    def multiple(self) -> int:
        """What an image's sides must be a multiple of."""
        return self.codec.stride * 2 ** (len(self.unet.config.block_out_channels) - 1)

    def save_pretrained(self, *arguments: Any, **options: Any) -> None:
        """LoRA is merged into the weights first, as `from_pretrained` builds UNets without it."""
        for part in self.components.values():
            if getattr(part, "peft_config", None):
                part.fuse_lora()
                part.unload_lora()
        super().save_pretrained(*arguments, **options)

    @staticmethod
    def read(image: Any) -> Tensor:
        """A PIL image, or an array or tensor in [0, 1], as a batch."""
        return VaeImageProcessor(do_resize=False, do_normalize=False, do_convert_rgb=True).preprocess(image)

    @staticmethod
    def output(images: Tensor, output_type: str) -> Any:
        return ImagePipelineOutput(VaeImageProcessor(do_normalize=False).postprocess(images.float(), output_type))


class Trainable(nn.Module):
    """A pipeline's networks as one module. Its state leaves out frozen weights, which come with the base model."""

    def __init__(self, pipeline: ViewPipeline) -> None:
        super().__init__()
        self.pipeline = pipeline
        for name, part in pipeline.components.items():
            if isinstance(part, nn.Module):
                self.add_module(name, part)
        self.register_state_dict_post_hook(_drop_frozen)
        self.register_load_state_dict_pre_hook(_keep_frozen)


def _frozen(module: nn.Module, prefix: str) -> dict[str, Tensor]:
    return {prefix + name: weight for name, weight in module.named_parameters() if not weight.requires_grad}


def _drop_frozen(module: nn.Module, state: dict[str, Tensor], prefix: str, _: Any) -> None:
    for name in _frozen(module, prefix):
        del state[name]


def _keep_frozen(module: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    state.update(_frozen(module, prefix))
