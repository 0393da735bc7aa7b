"""GenStereo's joint attention, as a processor for diffusers' stock attention layers."""

from typing import Any, TypeAlias

import torch
import torch.nn.functional as F
from torch import Tensor

Reference: TypeAlias = dict[str, tuple[Tensor, Tensor]]  # each layer's keys and values for the reference UNet's tokens


def _attend(heads: int, *sides: Tensor) -> Tensor:
    queries, keys, values = (each.unflatten(-1, (heads, -1)).transpose(1, 2) for each in sides)
    return F.scaled_dot_product_attention(queries, keys, values).transpose(1, 2).flatten(2)


class JointAttention:
    """Self-attention that can `record` its tokens, or attend to a `reference` UNet's too. It has no weights.

    Items of the batch beyond the reference's are unguided, and attend to their own tokens alone.
    """

    def __init__(self, name: str) -> None:
        self.name = name.removesuffix(".processor")

    def __call__(
        self,
        layer: Any,
        tokens: Tensor,
        encoder_hidden_states: Tensor | None = None,
        attention_mask: None = None,
        record: dict[str, Tensor] | None = None,
        reference: Reference | None = None,
    ) -> Tensor:
        if encoder_hidden_states is not None:  # cross-attention has one token, which gets all the weight
            return layer.to_out[0](layer.to_v(encoder_hidden_states)).expand_as(tokens)
        if record is not None:
            record[self.name] = tokens
        own = layer.to_q(tokens), layer.to_k(tokens), layer.to_v(tokens)
        if not reference:
            return layer.to_out[0](_attend(layer.heads, *own))
        guided = len((theirs := reference[self.name])[0])
        joint = (torch.cat([mine[:guided], other], 1) for mine, other in zip(own[1:], theirs, strict=True))
        mixed = _attend(layer.heads, own[0][:guided], *joint)
        if len(tokens) > guided:
            mixed = torch.cat([mixed, _attend(layer.heads, *(each[guided:] for each in own))])
        return layer.to_out[0](mixed)


def use_joint_attention(unet: Any) -> None:
    unet.set_attn_processor({name: JointAttention(name) for name in unet.attn_processors})


def as_reference(unet: Any, recorded: dict[str, Tensor]) -> Reference:
    """The recorded tokens through `unet`'s own projections, once for all the sampling steps."""
    layers = {name: unet.get_submodule(name) for name in recorded}
    return {name: (layer.to_k(recorded[name]), layer.to_v(recorded[name])) for name, layer in layers.items()}
