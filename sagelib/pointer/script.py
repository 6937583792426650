"""Traditional characters as simplified ones."""

import functools
from typing import Any

import opencc

from sagelib.formats.characters import normalised


def simplified(text: str) -> str:
    """Convert one character at a time, look-alikes too, so that every offset stays as it was."""
    return "".join(map(_simplified, normalised(text)))


@functools.cache
def _simplified(character: str) -> str:
    return _converter().convert(character) if character.isprintable() else character


@functools.cache
def _converter() -> Any:
    return opencc.OpenCC("t2s")
