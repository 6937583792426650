"""Entities written as a tag for each character or word, in the BIO, BIOES, BMES or BILOU scheme.

A file has a token and its tags on each line, or a sentence on each line. docs/formats.md lists the layouts.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from sagelib.errors import UserError, excerpt
from sagelib.formats.faults import Placed, each
from sagelib.formats.text import Span, is_blank

log = logging.getLogger(__name__)

Sentence = tuple[str, list[Span] | None]  # its text, and its entities if it has tags

TAG = re.compile(r"(?:(?:[Oo][|+,;])*(?:[Oo]|[BIMESLUbimeslu][-_][^\s\x02]+))")
JOINT = re.compile(r"[|+,;](?=[BIMESLU][-_]|O\b)", re.I)  # between the tags of nested entities, as in B-PER|B-LOC
GAP = r"(?:[^\S\t]|\x02)+"  # between the tags of one sentence
TAGS = re.compile(rf"{TAG.pattern}(?:{GAP}{TAG.pattern})+")
SLASHED = re.compile(r"(?:\s*\S+/[A-Za-z][^\s/]*(?!\S)){2,}\s*")  # 齊/B-PER 王/I-PER
UNKNOWN_TAG = re.compile(r"\S\d*\s+(?:[A-Z]+(?:[-_.]\S+)?|[bimes]|\d\d?)\s*")  # 齊 B, 齊 PER-B or 齊 1
HEADER = re.compile(r"[A-Za-z_]+(?:\s+[A-Za-z_]{2,})+\s*")
EMPTY = ("_", "-")
CONTINUES, STAYS_OPEN = "IMEL", "BIM"


def spans(tokens: Sequence[str], tags: Sequence[str]) -> list[Span]:
    """As in CoNLL's scorer, an inner tag that continues nothing starts an entity.

    Of a token's joined tags, each inner one continues the outermost open entity of its type that no other has.
    """
    found: list[Span] = []
    at, still_open = 0, list[int]()
    for token, joined in zip(tokens, tags, strict=True):
        earlier, still_open = sorted(still_open), []
        for tag in JOINT.split(joined):
            position, kind, end = tag[0].upper(), tag[2:], at + len(token) - 1
            if position == "O":
                continue
            if position in CONTINUES and (same := [n for n in earlier if found[n][2] == kind]):
                earlier.remove(number := same[0])
                found[number] = (found[number][0], end, kind)
            else:
                number = len(found)
                found.append((at, end, kind))
            still_open += [number] * (position in STAYS_OPEN)
        at += len(token)
    return found


def in_sentence(text: str, tags: Sequence[str]) -> tuple[str, list[Span]]:
    """For a text that has a tag for each of its characters, or for each token between its spaces."""
    for tag in tags:
        _check(tag)
    tokens = [token for token in re.split("\x02" if "\x02" in text else GAP, text) if token]
    if len(tags) not in (len(text), len(tokens)):
        count = f"{len(tokens)} tokens" if tokens[1:] else f"{len(text)} characters"
        raise UserError(f"has {len(tags)} tags for {count}; give each one a tag")
    tokens = list(text) if len(tags) == len(text) else tokens
    return "".join(tokens), spans(tokens, tags)


def is_tagged(content: str) -> bool:
    """Whether a text file has tags on most lines, or one character on every line, and so is not plain text."""
    lines = [line for n, line in enumerate(content.split("\n"), 1) if not (is_blank(line) or _is_comment(n, line))]
    tagged = sum(bool(_ends_in_a_tag(line) or UNKNOWN_TAG.fullmatch(line) or SLASHED.fullmatch(line)) for line in lines)
    is_bare = len(lines) > 2 and all(len(line.strip()) == 1 for line in lines)
    return 2 * tagged > len(lines) or is_bare or any("\t" in line and _has_all_its_tags(line) for line in lines)


def sentences(content: str, with_tags: bool = True) -> Iterator[Placed[Sentence]]:
    lines = [(number, line) for number, line in enumerate(content.split("\n"), 1) if not _is_comment(number, line)]
    if any(_has_all_its_tags(line) for _, line in lines):
        placed = ((f"line {number}", line) for number, line in lines if not is_blank(line))
        yield from each(lambda line: _on_one_line(line, with_tags), placed)
        return
    runs = groupby(lines, lambda pair: is_blank(pair[1]))
    blocks = [[(number, _cells(line)) for number, line in run] for blank, run in runs if not blank]
    rows = [cells for block in blocks for _, cells in block]
    _remove_numbering(rows)
    with_tags = with_tags and any(cells[1:] for cells in rows)
    if with_tags and _tokens_are_sentences(blocks):
        raise UserError(
            "each token is a whole sentence or clause, so its tag cannot say where a name stands. "
            "Label Studio's CoNLL export cuts only at spaces; export the project as JSON"
        )
    columns = _entity_columns(rows) if with_tags else []
    for block in blocks:
        place, tokens = f"sentence at line {block[0][0]}", [cells[0] for _, cells in block]
        if faults := [(number, cells) for number, cells in block if not _is_understood(cells, columns)]:
            yield from ((f"line {number}", _no_tag(" ".join(cells))) for number, cells in faults)
        elif not with_tags:
            yield place, ("".join(tokens), None)
        else:
            layers = ([_tag_in(cells, column) for _, cells in block] for column in columns)
            yield place, ("".join(tokens), [span for tags in layers for span in spans(tokens, tags)])


def _tokens_are_sentences(blocks: list[list[tuple[int, list[str]]]]) -> bool:
    """Return whether most of the text is in tokens that no word could be."""
    tokens = [(cells[0], len(block) == 1 and "-X-" in cells) for block in blocks for _, cells in block]
    long = [token for token, is_alone in tokens if is_alone or re.search(r"\w\w[，。！？]|[^\0-\x7f]{12}", token)]
    return 2 * sum(map(len, long)) > sum(len(token) for token, _ in tokens)


def _is_tag(cells: Sequence[str]) -> bool:
    """Of the last of some cells."""
    return bool(cells and TAG.fullmatch(cells[-1]))


def _is_understood(cells: list[str], columns: list[int]) -> bool:
    """With no columns of tags to read, it is enough that no Chinese would be lost."""
    if not columns:
        return _is_tag(cells[1:]) or "".join(cells[1:]).isascii()
    inner = (cells[column] for column in columns if column < len(cells) and cells[column] not in EMPTY)
    return _is_tag(cells[1:]) and all(map(TAG.fullmatch, inner))


def _ends_in_a_tag(line: str) -> bool:
    return _is_tag(re.split(r"[\s\x02]+", line.rstrip())[1:])


def _check(tag: str) -> None:
    if not TAG.fullmatch(tag):
        raise UserError(f"{excerpt(tag)} is not a tag such as O or B-PER, with a position and a type")


def _no_tag(line: str) -> UserError:
    return UserError(f"{excerpt(line)} is not a character followed by a tag such as O or B-PER; a tag needs its type")


def _is_comment(number: int, line: str) -> bool:
    is_remark = line.rstrip().startswith("# ") or (number == 1 and bool(HEADER.fullmatch(line)))
    return line.startswith("-DOCSTART-") or (is_remark and not _ends_in_a_tag(line))


def _has_all_its_tags(line: str) -> bool:
    """As against one token, with a tag for each level of nesting."""
    text, _, tags = line.rstrip().rpartition("\t")
    return bool(
        SLASHED.fullmatch(line) or (TAGS.fullmatch(tags.strip()) and "\t" not in text and len(text.strip()) > 1)
    )


def _on_one_line(line: str, with_tags: bool) -> Sentence:
    if "\t" in line.strip():
        text, _, listed = line.rstrip().rpartition("\t")
        tags = re.split(GAP, listed.strip())
    else:
        pairs = [token.rpartition("/") if "/" in token else (token, "", token) for token in line.split()]
        text, tags = " ".join(pair[0] for pair in pairs), [pair[2] for pair in pairs]
    return in_sentence(text, tags) if with_tags else (re.sub(GAP, "", text), None)


def _cells(line: str) -> list[str]:
    """A space may be a token: between two tabs, or at the start of a line that is not merely indented."""
    if "\t" in line.strip(" \t") or line[1:2] == "\t":
        return [cell for field in line.rstrip().split("\t") for cell in field.split() or field[:1]]
    first, *rest = line.split()
    is_space = line[0].isspace() and (_is_tag([first]) or (line[1].isspace() and first.isascii()))
    return [line[0]] * is_space + [first, *rest]


def _remove_numbering(rows: list[list[str]]) -> None:
    """In place: any columns of numbers or ids before the Chinese, and each character's position in its word."""
    chinese = (at for row in rows for at, cell in enumerate(row) if not (cell.isascii() or TAG.fullmatch(cell)))
    first = min(chinese, default=0)
    for cells in rows:
        cells[:] = cells[first:] or cells
    if all(re.fullmatch(r"\D+\d+|\d+", row[0]) for row in rows) and not all(row[0].isdigit() for row in rows):
        for cells in rows:
            cells[0] = re.sub(r"(?<=.)\d+$", "", cells[0]) if cells[0][1:] else " "


def _entity_columns(rows: list[list[str]]) -> list[int]:
    """Nested entities have a column for each level. Words, parts of speech and chunks may be tagged in the same way."""
    columns, widths = [], set(map(len, rows))
    for number, column in enumerate(zip_longest(*rows)):
        cells = [cell for cell in column if cell and cell not in EMPTY]
        types = [cell[2:] for cell in cells if TAG.fullmatch(cell)]
        if number and number + 1 in widths and (types or number + 1 == max(widths)):  # it is the last on some line
            columns.append(number)
        elif number and any(types) and 2 * len(types) > len(cells):
            if "NP" in types or (all(types) and (len(cells) > 20 or all(map(str.islower, types)))):
                log.warning("Column %d seems to tag words or chunks, and is not read as entities.", number + 1)
            else:
                columns.append(number)
    return columns


def _tag_in(cells: list[str], column: int) -> str:
    return cells[column] if _is_tag(cells[column : column + 1]) else "O"
