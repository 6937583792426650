"""One token for each character, so that a token's position is its character's offset, whatever the character."""

import functools
from collections.abc import Iterable
from typing import Any

import opencc

from sagelib.formats.text import is_visible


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

    def unknown_share(self, texts: Iterable[str]) -> float:
        """The share of the visible characters that the encoder sees as [UNK]."""
        unknown = self._tokenizer.unk_token_id
        known = [self._id(c) != unknown for text in texts for c in text if is_visible(c)]
        return known.count(False) / len(known)

    def _id(self, character: str) -> int:
        if character not in self._ids:
            shown = _converter().convert(character) if self._simplify and character.isprintable() else character
            pieces = self._tokenizer(shown, add_special_tokens=False)["input_ids"]  # none, for a space
            self._ids[character] = pieces[-1] if pieces else self._tokenizer.unk_token_id
        return self._ids[character]


@functools.cache
def _converter() -> Any:
    return opencc.OpenCC("t2s")
