"""Where the sentences of a paragraph end, for every task. docs/formats.md gives the rules."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from sagelib.formats.text import MAX_CHARACTERS, is_blank, is_visible

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
NUMERALS = "〇零一二三四五六七八九十百"
STOPS = "。｡！？!?﹗﹖"
PAUSES = "，、；：,;:﹐﹑﹔﹕"
OPENING, CLOSING = "“‘「『﹁﹃", "”’」』﹂﹄）)】〕］"
PAIRED = ('"', "＂", "'", "**", "*")  # the same mark opens and closes; the stars are Markdown's emphasis

_END = re.compile(rf"(?:[{STOPS}…⋯]|\.{{3,}})+|(?P<dot>[.．﹒])|(?P<line>\n)")
_TITLE = r"《[^《》\n]{0,60}》|〈[^〈〉\n]{0,60}〉"
_UNBROKEN = re.compile(
    "|".join(
        [
            _TITLE,
            rf"(?<=[\w》{CLOSING}])[（(][^（）()\n]{{0,40}}[）)](?=[\w{STOPS}{PAUSES}])",  # an aside
            rf"(?<=\w)[{OPENING}][^。\n{OPENING}{CLOSING}]{{0,40}}[{CLOSING}](?=\w)",  # 他喊着“救命！”跑了
            r"https?://[!-~]*[\w/]|!\[|!=",
        ]
    )
)


def cut(paragraph: str, whole: Iterable[tuple[int, int]] = ()) -> list[tuple[int, str]]:
    """Each sentence with its offset. Joined, they are the paragraph again.

    Args:
        paragraph: any text.
        whole: the first and last character of each span that must stay within one sentence.
    """
    inside = {at for first, last in whole for at in range(first + 1, last + 1)}
    ends = [end for end in _ends(paragraph) if end not in inside]
    edges = [0]
    for end in [*ends, len(paragraph)]:
        edges += _clause_ends(paragraph, edges[-1], end, inside)
    return [(start, paragraph[start:end]) for start, end in pairwise(edges)]


def stops(text: str) -> list[int]:
    """The offsets that no name can hold: each sentence's last character, and any 。！？ or line end outside a title."""
    marks = (match.start() for match in re.finditer(f"{_TITLE}|([。｡！？\r\n])", text) if match[1])
    return sorted({*marks, *(end - 1 for end in _ends(text))})


def holds_any(ordered: Sequence[int], start: int, end: int) -> bool:
    """Whether a span, its end included, holds one of these offsets."""
    return bisect_left(ordered, start) < bisect_left(ordered, end + 1)


def _ends(text: str) -> Iterator[int]:
    """A sentence has a letter or a digit, and takes the quotation marks and the spaces that follow it."""
    unbroken = {at for match in _UNBROKEN.finditer(text) for at in range(*match.span())}
    last_word = len(text) - next((n for n, c in enumerate(reversed(text)) if c.isalnum()), len(text))
    dots_are_stops, start, read = "。" not in text, 0, _Reading(text)
    for mark in _END.finditer(text):
        if mark.start() < read.at or mark.start() in unbroken:
            continue
        if mark["dot"] and not (dots_are_stops and _is_full_stop(text, mark.start())):
            continue
        end = read.past_closing_marks(mark.start() if mark["line"] else mark.end())
        if end >= last_word or read.last_word < start:
            continue
        if "\n" in text[mark.start() : end] or not _goes_on(text, mark, end, read.in_quotation):
            yield (start := end)


def _is_full_stop(text: str, at: int) -> bool:
    """A dot is not one in 3.14, 三.五, Dr. Li or the heading 一.引言."""
    before, after = text[max(0, at - 1) : at], text[at + 1 : at + 2]
    return bool(re.fullmatch(rf"(?![{NUMERALS}])[{HAN}]", before)) and not (after.isascii() and after.isalnum())


def _goes_on(text: str, mark: re.Match[str], end: int, in_quotation: bool) -> bool:
    if text[end] in PAUSES + STOPS:
        return True
    if set(mark[0]) & set(STOPS) or mark["dot"]:
        return False
    stutter = any(text.startswith(text[max(0, mark.start() - n) : mark.start()], end) for n in (1, 2))
    return in_quotation or stutter or text[end] in "等的"  # an ellipsis is then a pause


class _Reading:
    """One pass over a text, which keeps track of the quotations that are open."""

    def __init__(self, text: str) -> None:
        self.text, self.at, self.last_word = text, 0, -1
        self.depth, self.open = 0, set[str]()

    @property
    def in_quotation(self) -> bool:
        return self.depth > 0 or bool(self.open & {'"', "＂"})

    def past_closing_marks(self, end: int) -> int:
        while self.at < end:
            self._step()
        while self.at < len(self.text) and (self._next() in {*CLOSING, *self.open} or is_blank(self._next())):
            self._step()
        return self.at

    def _next(self) -> str:
        return "**" if self.text.startswith("**", self.at) else self.text[self.at]

    def _step(self) -> None:
        mark, before = self._next(), self.text[max(0, self.at - 1) : self.at]
        if mark.isalnum():
            self.last_word = self.at
        elif mark in PAIRED:
            after = self.text[self.at + len(mark) : self.at + len(mark) + 1]
            apostrophe = mark == "'" and before.isascii() and before.isalnum()
            if mark in self.open or not (apostrophe or after.isspace()):
                self.open ^= {mark}
        elif mark in OPENING + CLOSING[: len(OPENING)]:
            self.depth = max(0, self.depth + (1 if mark in OPENING else -1))
        self.at += len(mark)


def _clause_ends(text: str, start: int, end: int, inside: set[int]) -> Iterator[int]:
    """Ends from `start` up to `end`, as few as the encoder's limit allows: after a pause or, failing that, anywhere."""
    last_visible = next((at for at in range(end - 1, start, -1) if is_visible(text[at])), start)
    while end - start > MAX_CHARACTERS:
        farthest = min(start + MAX_CHARACTERS, last_visible)  # so that no piece is left with only spaces
        usable = [at for at in range(farthest, start, -1) if at not in inside]
        if not usable:
            break
        after_pause = (at for at in usable if text[at - 1] in PAUSES + STOPS and text[at] not in CLOSING)
        yield (start := next(after_pause, next((at for at in usable if text[at - 1].isspace()), usable[0])))
    yield end
