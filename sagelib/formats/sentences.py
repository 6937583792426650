"""Where the sentences of a paragraph end, for every task. docs/formats.md gives the rules."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from sagelib.formats.characters import normalised
from sagelib.formats.text import MAX_CHARACTERS, is_blank, is_visible

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
NUMERALS = "〇零一二三四五六七八九十百"
STOPS = "。！？!?"
PAUSES = "，、；：,;:"
OPENING, CLOSING = "“‘「『", "”’」』）)】〕］]〉》〗"
CURLY = {'"': "“”", "＂": "“”", "'": "‘’"}  # a quotation may open in one style, and close in the other
PAIRED = ('"', "＂", "'", "**", "*")  # the same mark opens and closes; the stars are Markdown's emphasis

# These spell most foreign names, in whose middle a dot is no full stop: 约翰．史密斯.
FOREIGN = (
    "阿埃艾爱愛安奥奧巴拜班邦保鲍贝貝本比彼毕波伯勃博布查茨达達戴丹德登狄迪蒂杜顿頓多厄恩尔爾法菲芬丰冯佛夫弗福盖甘冈高戈哥格古"
    "哈海翰汉赫黑亨华華霍基吉加杰金卡凯凱康柯科克肯库拉莱萊兰蘭朗劳勒雷蕾黎里理利丽麗莉列林琳卢盧鲁魯路伦倫罗羅洛马馬玛瑪迈麦曼梅"
    "蒙米密摩莫默姆穆纳納娜奈内妮尼涅宁纽努诺諾欧帕潘佩彭皮普齐奇契恰乔喬切琼丘瑞若萨薩塞赛桑瑟森沙莎施什史士舒丝絲斯松苏索塔泰坦"
    "汤特提廷图吐托陀瓦威韦维維卫温沃乌伍西希锡夏肖谢辛休逊雅亚亞扬耶叶伊易尤雨约約泽扎詹治朱兹佐"
)

_END = re.compile(rf"(?:[{STOPS}…⋯]|\.{{3,}})+|(?P<dot>[.．])|(?P<line>\n)")
_TITLE = r"《[^《》\n]{0,60}》|〈[^〈〉。\n]{0,60}〉"
_CLOSES = re.escape(CLOSING)
_NUMBER = rf"[注註]?[\d{NUMERALS}○]{{1,4}}"
_NOTE = rf"[〔\[［【]{_NUMBER}[〕\]］】]|[⁰¹²³⁴-⁹]+"  # the mark of a footnote
_ITEM = rf"[①-⒇㉑-㉟]|[（(]{_NUMBER}[）)]"  # the same, or else the number of an item in a list
_DYNASTY = rf"(?<![{HAN}])[东東西南北]?[秦汉漢魏晋晉隋唐宋元明清]"  # as in 唐．李白
_UNBROKEN = re.compile(
    "|".join(
        [
            _TITLE,
            rf"(?<=[\w{_CLOSES}])[（(〈][^（）()〈〉\n]{{0,40}}[）)〉](?=[\w{STOPS}{PAUSES}])",  # an aside
            rf"(?<=\w)[{OPENING}][^。\n{OPENING}{_CLOSES}]{{0,40}}[{_CLOSES}](?=\w)",  # 他喊着“救命！”跑了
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
    shown = normalised(paragraph)
    ends = [end for end in _ends(shown) if end not in inside]
    edges = [0]
    for end in [*ends, len(paragraph)]:
        edges += _clause_ends(shown, edges[-1], end, inside)
    return [(start, paragraph[start:end]) for start, end in pairwise(edges)]


def stops(text: str) -> list[int]:
    """The offsets that no name can hold: each sentence's last character, and any 。！？ or line end outside a title."""
    text = normalised(text)
    marks = (match.start() for match in re.finditer(f"{_TITLE}|([。！？\r\n])", text) if match[1])
    return sorted({*marks, *(end - 1 for end in _ends(text))})


def holds_any(ordered: Sequence[int], start: int, end: int) -> bool:
    """Whether a span, its end included, holds one of these offsets."""
    return bisect_left(ordered, start) < bisect_left(ordered, end + 1)


def _ends(text: str) -> Iterator[int]:
    """A sentence has a letter or a digit, and takes the closing marks, note marks and spaces that follow it."""
    unbroken = {at for match in _UNBROKEN.finditer(text) for at in range(*match.span())}
    last_word = len(text) - next((n for n, c in enumerate(reversed(text)) if c.isalnum()), len(text))
    start, read = 0, _Reading(text)
    for mark in _END.finditer(text):
        if mark.start() < read.at or mark.start() in unbroken:
            continue
        if mark["dot"] and not _is_full_stop(text, mark.start()):
            continue
        end = read.past_closing_marks(mark.start() if mark["line"] else mark.end())
        if end >= last_word or read.last_word < start:
            continue
        if "\n" in text[mark.start() : end] or not _goes_on(text, mark, end, read.in_quotation):
            yield (start := end)


def _is_full_stop(text: str, at: int) -> bool:
    """A dot is not one in 3.14, 三.五, Dr. Li, 约翰．史密斯, 唐．李白 or the heading 一.引言."""
    before, after = text[max(0, at - 5) : at], text[at + 1 : at + 2]
    around = f"{before}.{after}"
    is_number = re.search(rf"(?<![{HAN}])[{NUMERALS}]+\..?$|[{NUMERALS}]\.[{NUMERALS}]$", around)
    is_name = re.search(rf"([{FOREIGN}]{{2}}|{_DYNASTY})\..?$|[{FOREIGN}]\.[{FOREIGN}]$", around)
    follows_chinese = re.search(rf"[{HAN}][”’」』）)]?$", before)
    return bool(follows_chinese and not (is_number or is_name or (after.isascii() and after.isalnum())))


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
        marks = [] if re.search(rf"(?:^|[：:])\s*(?:{_NOTE})", text) else [_NOTE]  # there, they number a list
        marks += [_ITEM] if re.search(rf"(?<=[{HAN}])(?:{_ITEM})|(?:{_ITEM})\s*$", text) else []
        self.notes = {note.start(): note.end() for mark in marks for note in re.finditer(mark, text)}

    @property
    def in_quotation(self) -> bool:
        return self.depth > 0 or bool(self.open & {'"', "＂"})

    def past_closing_marks(self, end: int) -> int:
        while self.at < end:
            self._step()
        while self.at < len(self.text):
            if self.at in self.notes:
                self.at = self.notes[self.at]
            elif (mark := self._next()) in {*CLOSING, *self.open} or is_blank(mark) or self._closes_curly(mark):
                self._step()
            else:
                break
        return self.at

    def _closes_curly(self, mark: str) -> bool:
        """Return whether this is a straight mark that ends a quotation which a curly one began."""
        if not (self.depth and mark in CURLY) or mark in self.open:
            return False
        opening, closing = tuple(CURLY[mark])
        near = self.text[max(0, self.at - MAX_CHARACTERS) : self.at], self.text[self.at : self.at + MAX_CHARACTERS]
        is_the_last = near[0][-1] in STOPS or closing not in near[1].partition(opening)[0]
        return near[0].rfind(opening) > near[0].rfind(closing) and is_the_last

    def _next(self) -> str:
        return "**" if self.text.startswith("**", self.at) else self.text[self.at]

    def _step(self) -> None:
        mark, before = self._next(), self.text[max(0, self.at - 1) : self.at]
        if mark.isalnum():
            self.last_word = self.at
        elif self._closes_curly(mark):
            self.depth -= 1
        elif mark in PAIRED:
            after = self.text[self.at + len(mark) : self.at + len(mark) + 1]
            apostrophe = mark == "'" and before.isascii() and before.isalnum()
            if mark in self.open or not (apostrophe or after.isspace()):
                self.open ^= {mark}
        elif mark in OPENING + CLOSING[: len(OPENING)]:
            if mark in CLOSING and not self.depth:
                self.open -= {straight for straight, curly in CURLY.items() if mark in curly}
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
