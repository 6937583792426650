"""Characters that look like others. Models and rules are shown the usual one, and the text itself is never changed."""

import unicodedata
from itertools import chain

# Text that is copied from a PDF often has these radicals. Unicode's normal forms do not cover them.
RADICALS = zip(
    "⺁⺟⺠⻁⻄⻅⻆⻉⻋⻑⻒⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳",
    "厂母民虎西见角贝车長镸长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟",
    strict=True,
)
RANGES = (
    range(0x2F00, 0x2FD6),  # Kangxi radicals, such as ⽉ for 月
    range(0xF900, 0xFADA),  # compatibility ideographs, here and in the next
    range(0x2F800, 0x2FA1E),
    range(0xFE10, 0xFE1A),  # punctuation for vertical text, here and in the next
    range(0xFE35, 0xFE45),
    range(0xFE50, 0xFE5F),  # small punctuation, such as ﹐
    range(0xFF61, 0xFF65),  # half-width punctuation, such as ｡
)


def _usual(character: str) -> str:
    """Return the normal form, in full width, since that is how Chinese is punctuated."""
    normal = unicodedata.normalize("NFKC", character)
    return "…" if normal == "..." else chr(ord(normal) + 0xFEE0) if normal.isascii() else normal


LOOK_ALIKES = str.maketrans({c: _usual(c) for c in map(chr, chain(*RANGES)) if _usual(c) != c} | dict(RADICALS))


def normalised(text: str) -> str:
    """Replace each look-alike with the usual character, so that every offset stays as it was."""
    return text.translate(LOOK_ALIKES)
