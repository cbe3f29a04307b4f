"""Whisper's encoder, with less work on the silence that pads a sound to 30 s.

The padding cannot be cut off, or Whisper repeats itself. But its frames are nearly alike, so one in
seven stands for its neighbours, with their weight in attention.
"""

from typing import Any

import torch
from torch.nn.functional import gelu, scaled_dot_product_attention

PADDING_STRIDE = 7
WHOLE_AFTER_SOUND, WHOLE_AT_END = 50, 20  # frames of padding that differ from the rest


def states_of(encoder: Any, features: torch.Tensor, sound_frames: int) -> torch.Tensor:
    """(1, frames, width), from the library's encoder and its input."""
    states = gelu(encoder.conv2(gelu(encoder.conv1(features)))).mT + encoder.embed_positions.weight
    places = torch.arange(states.shape[1], device=states.device)
    is_thinned = (places >= sound_frames + WHOLE_AFTER_SOUND) & (
        places < len(places) - WHOLE_AT_END
    )
    kept = places[~is_thinned | (places % PADDING_STRIDE == 0)]
    nearest = torch.bucketize(places.float(), (kept[1:] + kept[:-1]) / 2)
    log_weights = nearest.bincount().to(states.dtype).log()[None, None, None]

    states = states[:, kept]
    for layer in encoder.layers:
        attention, normed = layer.self_attn, layer.self_attn_layer_norm(states)
        queries, keys, values = (
            project(normed).unflatten(2, (attention.num_heads, -1)).transpose(1, 2)
            for project in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        mixed = scaled_dot_product_attention(queries, keys, values, log_weights)
        states = states + attention.out_proj(mixed.transpose(1, 2).flatten(2))
        states = states + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(states))))
    return encoder.layer_norm(states)[:, nearest]
