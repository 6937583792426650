"""Traditional characters as simplified ones."""

import functools
from typing import Any

import opencc


def simplified(text: str) -> str:
    """One character at a time, so that every offset stays as it was."""
    return "".join(map(_simplified, text))


@functools.cache
def _simplified(character: str) -> str:
    return _converter().convert(character) if character.isprintable() else character


@functools.cache
def _converter() -> Any:
    return opencc.OpenCC("t2s")
