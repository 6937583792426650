"""The words that mark a simile (比喻词). Alone, they are the baseline that a model must beat."""

import re

from sagelib.mapping.metaphors import Metaphor
from sagelib.pointer.script import simplified

MARKERS = re.compile("像|如同|犹如|宛如|好似|仿佛|似的|般|宛若|宛然|好比|如.{1,8}一样")
# Older prose writes 象 for 像, and 是的 or …模样 for 似的. The baseline is a fixed list, and leaves these out.
_OLD_BEFORE = "(?<![印现想形对抽气景大万迹意表物天星])象(?![征牙棋])"
_OLD_AFTER = "(?<=\\w)(?<![就也都不正真总还倒])是的(?!确)|(?<![的这那么底])模样"
_OLD_MARKERS = re.compile(f"{_OLD_BEFORE}|{_OLD_AFTER}")

# Beside a known source, words can be named that are too common to be a sign of one.
_BEFORE = re.compile(
    "好像|好象|活像|如同|犹如|宛如|有如|恰如|好似|恰似|仿佛|宛若|宛然|好比|(?<![图画雕塑影录摄肖偶头想])像"
    "|(?<![假例比不])如(?![果今何此])|(?<![类相近])似(?![的乎])|" + _OLD_BEFORE
)
_AFTER = re.compile("似的|似地|一般|一样|般|" + _OLD_AFTER)
_COPULA = re.compile("变成|成了|成为|化作|当作|比作|(?<![但可于总只还要倒])是")
_CLAUSE_END = re.compile("[，；：。！？,;:!?]")


def has_marker(text: str, old_spellings: bool = False) -> bool:
    return bool(MARKERS.search(plain := simplified(text)) or (old_spellings and _OLD_MARKERS.search(plain)))


def marker_of(text: str, metaphor: Metaphor) -> str:
    """The words in the source's clause that join it to its target, such as 像, 像…一样 or 是. Empty if none do."""
    plain, (start, end, _) = simplified(text), metaphor.source
    first = max((stop.end() for stop in _CLAUSE_END.finditer(plain, 0, start)), default=0)
    before = list(_BEFORE.finditer(plain, first, start))[-1:]
    after = _AFTER.search(plain, start + 1, end + 5)
    found = [*before, after] if after and not _CLAUSE_END.search(plain, end, after.start()) else before
    if metaphor.kind == "action":  # in 像鱼刺一样卡住, the marker belongs to 鱼刺
        found = [] if _AFTER.search(plain, first, start) else found
    elif not found and metaphor.target and metaphor.target.end_idx < start:
        found = list(_COPULA.finditer(plain, max(first, metaphor.target.end_idx + 1), start))[-1:]
    return "…".join(text[match.start() : match.end()] for match in found)
