"""The text files of two digital editions, the Kanseki Repository (Kanripo) and CBETA, without their markup."""

import re

from sagelib.formats.documents import Paragraphs, full_width, joined, width
from sagelib.formats.sentences import PAUSES
from sagelib.formats.text import MISSING, is_blank

KANRIPO = re.compile(r"\A\s*#[^\n]*mode: *mandoku|^<pb:(?:KR|ZB)\w+-\w+>", re.M)
CBETA_LINE = r"^[A-Z]{1,2}\d+n\w+p\w\d{3}[a-z]\d\d(?:\(\d\d\))?║"  # as in T50n2059_p0322c03║
CBETA_PARAGRAPH = r"^\[\w\d{3}[a-z]\d\d\] ?"  # as in [0322c03]
CBETA = re.compile(rf"^#?【經文資訊】|{CBETA_LINE}|{CBETA_PARAGRAPH}", re.M)
CBETA_HEADER = r"^(?:#|={10}|【(?:經文資訊|版本記錄|編輯說明|原始資料|其[他它]事項)】).*"
CBETA_NOTE = r"\[(?:[A-Z]?\d+[a-z]?|＊)\]"
KANRIPO_HEADING = re.compile(r"\*+ +(.*)|(\d+(?:\.\d+)*《[^》]*》)")
DOUBLE_COLUMNS = re.compile(r"\(([^()/]*)/([^()/]*)\)")  # a note in small characters, with a slash between its columns


def is_edition(content: str) -> bool:
    return bool(KANRIPO.search(content) or CBETA.search(content))


def paragraphs(content: str) -> Paragraphs:
    """Yield the paragraphs of a file of either edition."""
    return kanripo(content) if KANRIPO.search(content) else _cbeta(content)


def kanripo(content: str) -> Paragraphs:
    """Yield each heading and paragraph. The edition's comments and page breaks also stand inside sentences."""
    is_punctuated, block = "。" in content, list[tuple[str, str]]()
    text = re.sub(r"&KR\d+;", MISSING, re.sub(r"(?m)^#.*|<(?:pb|md):[^>\n]*>|¶", "", content))
    for number, line in enumerate(text.split("\n"), 1):
        heading = KANRIPO_HEADING.fullmatch(line.strip())
        if heading or (is_punctuated and is_blank(line) and block and block[-1][1][-1] in "。！？」』"):
            yield from _of_printed_lines(block, is_punctuated)
            block = []
        if heading:
            yield f"line {number}", heading[1] or heading[0]
        elif not is_blank(line):
            block.append((f"line {number}", line))
    yield from _of_printed_lines(block, is_punctuated)


def _cbeta(content: str) -> Paragraphs:
    """A file has a line for each paragraph, or else the printed lines, each with its page and column in front."""
    is_printed, block = bool(re.search(CBETA_LINE, content, re.M)), list[tuple[str, str]]()
    markup = re.compile(rf"{CBETA_HEADER}|^ +{CBETA_NOTE} .*|{CBETA_LINE}|{CBETA_PARAGRAPH}|{CBETA_NOTE}")
    for number, line in enumerate(content.split("\n"), 1):
        if not is_blank(line := markup.sub("", line)):
            block.append((f"line {number}", line))
    return _of_printed_lines(block, False) if is_printed else iter(block)


def _of_printed_lines(lines: list[tuple[str, str]], is_one_paragraph: bool) -> Paragraphs:
    """Join the lines of a printed page, on which a paragraph ends with a line that is not full."""
    widths = [width(DOUBLE_COLUMNS.sub(lambda note: max(note.groups(), key=len), line)) for _, line in lines]
    full, start = 0 if is_one_paragraph else full_width(widths), 0
    for end, (own, (_, last)) in enumerate(zip(widths, lines, strict=True), 1):
        if end == len(lines) or (own < full and last[-1] not in PAUSES):
            texts = [DOUBLE_COLUMNS.sub(r"(\1\2)", line) for _, line in lines[start:end]]
            yield lines[start][0], re.sub(r"\) ?\(", "", "".join(texts) if is_one_paragraph else joined(texts))
            start = end
