"""One token for each character, so that a token's position is its character's offset, whatever the character."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from sagelib.formats.characters import normalised
from sagelib.formats.text import is_visible
from sagelib.pointer.script import simplified


class CharacterTokenizer:
    def __init__(self, tokenizer: Any, simplify: bool) -> None:
        self._tokenizer, self._simplify = tokenizer, simplify
        self._ids: dict[str, int] = {}
        framed = tokenizer("一", return_special_tokens_mask=True)
        inside = [n for n, special in enumerate(framed["special_tokens_mask"]) if not special]
        self.before, self.after = framed["input_ids"][: inside[0]], framed["input_ids"][inside[-1] + 1 :]

    def __call__(self, text: str) -> list[int]:
        """The characters' tokens, between the encoder's markers, such as [CLS] and [SEP]."""
        return [*self.before, *map(self._id, text), *self.after]

    def characters(self, states: Tensor, lengths: Sequence[int]) -> Tensor:
        """From the packed vectors of texts of these lengths, those of their characters, without the markers."""
        first, markers = len(self.before), len(self.before) + len(self.after)
        texts = states.split([length + markers for length in lengths])
        return torch.cat([rows[first : first + length] for rows, length in zip(texts, lengths, strict=True)])

    def unknown_share(self, texts: Iterable[str]) -> float:
        """The share of the visible characters that the encoder sees as [UNK]."""
        unknown = self._tokenizer.unk_token_id
        known = [self._id(c) != unknown for text in texts for c in text if is_visible(c)]
        return known.count(False) / len(known)

    def _id(self, character: str) -> int:
        """Return the token of the simplified form or, where the encoder lacks that, of the character itself."""
        if character not in self._ids:
            forms = [simplified(character)] if self._simplify else []
            tokens = self._tokenizer([*forms, normalised(character)], add_special_tokens=False)["input_ids"]
            unknown = self._tokenizer.unk_token_id
            known = (pieces[-1] for pieces in tokens if pieces and pieces[-1] != unknown)  # a space has no pieces
            self._ids[character] = next(known, unknown)
        return self._ids[character]
