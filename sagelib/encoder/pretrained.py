"""The pretrained encoder: text in, a vector for each token out."""

import functools
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import torch
from torch import Tensor, nn

from sagelib.encoder import packing, weights
from sagelib.encoder.attention import FastSentences
from sagelib.encoder.sentences import Sentences
from sagelib.errors import UserError, excerpt
from sagelib.formats.characters import normalised


class Encoder(nn.Module):
    """Any Hugging Face encoder.

    Args:
        name: a Hub name or a folder.
        layers: how many of its layers to use, from the bottom; 0 for all.
    """

    def __init__(self, name: str, layers: int = 0) -> None:
        super().__init__()
        self.tokenizer, self.model = weights.load(name, layers)
        config = self.model.config
        self.width: int = config.hidden_size
        self.max_tokens: int = getattr(config, "max_position_embeddings", -1)  # XLNet's is -1: no limit
        # RoBERTa counts its positions from after the padding token's number.
        self.max_tokens -= getattr(getattr(self.model, "embeddings", None), "padding_idx", -1) + 1
        self.packs = packing.can_pack(config)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's token ids, with the special tokens. A text that is too long is refused, never truncated."""
        shown = list(map(normalised, texts))
        # A text that spells out "[SEP]" means those five characters.
        ids = self.tokenizer(shown, split_special_tokens=True, truncation=False, verbose=False)["input_ids"]
        for text, tokens in zip(texts, ids, strict=True):
            if 0 < self.max_tokens < len(tokens):
                raise UserError(
                    f"{excerpt(text)} makes {len(tokens)} tokens, and the encoder's limit is {self.max_tokens}; "
                    "split it into sentences"
                )
        return ids

    def offsets(self, texts: list[str]) -> list[list[tuple[int, int]]]:
        """Each token's span in its text, which is empty for a special token. Only a fast tokenizer gives them."""
        shown = list(map(normalised, texts))
        return self.tokenizer(shown, split_special_tokens=True, return_offsets_mapping=True)["offset_mapping"]

    def forward(self, ids: Sequence[list[int]]) -> Tensor:
        """A vector for every token of every sentence, packed: [tokens, width]."""
        device = self.model.device
        sentences = FastSentences([len(tokens) for tokens in ids], device)
        tokens = torch.tensor(list(chain.from_iterable(ids)), device=device)
        return packing.run_packed(self, tokens, sentences) if self.packs else self._padded(tokens, sentences)

    def _padded(self, tokens: Tensor, sentences: Sentences) -> Tensor:
        output = self.model(input_ids=sentences.pad(tokens), attention_mask=sentences.is_token.long())
        return sentences.pack(output.last_hidden_state)

    def freeze_lowest(self, layers: int) -> None:
        """Leave the embeddings and this many layers out of training, which saves the time of their gradients."""
        for name, weight in self.named_parameters():
            layer = re.search(r"\blayers?\.(\d+)\.", name)
            if int(layer[1]) < layers if layer else "embed" in name:
                weight.requires_grad_(False)

    @functools.cached_property
    def fingerprint(self) -> str:
        """Identifies the vocabulary and the weights, as they were when it was first asked for."""
        return weights.fingerprint(self.tokenizer, self.model)

    def save(self, folder: Path) -> None:
        weights.save(self.tokenizer, self.model, folder)
