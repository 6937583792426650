"""Running a Hugging Face encoder's own layers on a packed batch, so that no time is spent on padding."""

from typing import Any

import torch
from torch import Tensor, nn

from sagelib.encoder.sentences import Sentences

PACKED_ARCHITECTURES = {"bert", "electra", "ernie"}  # those for which a test shows that packing equals padding


def can_pack(config: Any) -> bool:
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return config.model_type in PACKED_ARCHITECTURES and absolute and not getattr(config, "is_decoder", False)


def run_packed(encoder: Any, tokens: Tensor, sentences: Sentences) -> Tensor:
    """The encoder's own layers, with our attention. No dropout is applied to the attention probabilities."""
    model, segments = encoder.model, torch.zeros_like(tokens)[None]
    x = model.embeddings(input_ids=tokens[None], token_type_ids=segments, position_ids=sentences.position[None])
    x = getattr(model, "embeddings_project", nn.Identity())(x[0])  # a small ELECTRA widens its embeddings
    for layer in model.encoder.layer:
        attention = layer.attention.self
        q, k, v = attention.query(x), attention.key(x), attention.value(x)
        x = layer.attention.output(sentences.attend(q, k, v, attention.num_attention_heads), x)
        x = layer.output(layer.intermediate(x), x)
    return x
