"""GenStereo's joint attention, as a processor for diffusers' stock attention layers."""

from typing import Any

import torch
from diffusers.models.attention_processor import AttnProcessor2_0
from torch import Tensor


class JointAttention:
    """Self-attention that can `record` its tokens, or attend to a `reference` UNet's too. It has no weights."""

    def __init__(self, name: str) -> None:
        self.name, self.attend = name, AttnProcessor2_0()

    def __call__(
        self,
        attention: Any,
        tokens: Tensor,
        encoder_hidden_states: Tensor | None = None,
        attention_mask: Tensor | None = None,
        record: dict[str, Tensor] | None = None,
        reference: dict[str, Tensor] | None = None,
    ) -> Tensor:
        if encoder_hidden_states is None:  # cross-attention stays as it is
            if record is not None:
                record[self.name] = tokens
            if reference:
                encoder_hidden_states = torch.cat([tokens, reference[self.name]], 1)
        return self.attend(attention, tokens, encoder_hidden_states, attention_mask)


def use_joint_attention(unet: Any) -> None:
    unet.set_attn_processor({name: JointAttention(name) for name in unet.attn_processors})
