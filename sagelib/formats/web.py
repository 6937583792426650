"""Web pages and e-books as paragraphs: the text that a browser would show."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from defusedxml import ElementTree

from sagelib.errors import UserError, located
from sagelib.formats.documents import PICTURE, Paragraphs, joined, numbered
from sagelib.storage.archives import check_tags, unpacked
from sagelib.storage.files import decoded, opened_as

BLOCKS = re.compile(  # each starts a paragraph, and ends one
    "address|article|aside|blockquote|body|br|caption|center|d[dlt]|details|div|fig.*|footer|form|h[1-6r]|header|"
    "legend|li|main|[ou]l|p|pre|section|summary|table|t[dhr]"
)
UNSEEN_TAGS = {"title", "script", "style", "noscript", "template", "nav", "button", "select", "annotation", "rt", "rp"}
UNSEEN_KINDS = {  # as a class, an id, a role or an EPUB's type
    *("pagebreak", "noteref", "doc-pagebreak", "doc-noteref", "doc-backlink"),
    "mw-editsection",  # Wikisource's links for editing
    *("linehead", "parahead", "lineInfo", "noteAnchor", "cbeta-copyright"),  # CBETA's line numbers and notes
}
HIDDEN_BY_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
BREAK = "\0"  # between paragraphs


def page(content: str) -> Paragraphs:
    check_tags(content.count("<"))
    return numbered(_paragraphs(content))


def book(path: Path, encoding: str | None) -> Paragraphs:
    """Return the paragraphs of an EPUB's pages, in reading order and without its table of contents."""
    texts: list[str] = []
    with opened_as("an e-book", ".epub"):
        files = unpacked(path)
        locks = ElementTree.fromstring(files.get("META-INF/encryption.xml", b"<none/>"))
        locked = {unquote(item.get("URI")) for item in locks.iterfind(".//{*}CipherReference")}
        contents = ElementTree.fromstring(files["META-INF/container.xml"]).find(".//{*}rootfile").get("full-path")
        package = ElementTree.fromstring(files[contents])
        items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
        for key in dict.fromkeys(entry.get("idref") for entry in package.iterfind(".//{*}itemref")):
            name = posixpath.normpath(posixpath.join(posixpath.dirname(contents), unquote(items[key].get("href"))))
            with located(name):
                if name in locked:
                    raise UserError("is locked by DRM; use a copy of the book that has none")
                if name not in files:
                    raise UserError("is listed in the book, and is missing; get the book again")
                if "nav" not in items[key].get("properties", "").split() and "ml" in items[key].get("media-type", "ml"):
                    texts += _paragraphs(decoded(files[name], encoding))
    return numbered(texts)


def _paragraphs(content: str) -> Iterator[str]:
    from lxml import etree

    parser = etree.HTMLParser(target=_Shown(), encoding="utf-8", huge_tree=True)
    for paragraph in etree.fromstring(content.encode() or b" ", parser).split(BREAK):
        yield joined(line for line in re.sub(r"[ \t\r]+", " ", paragraph).split("\n") if line.strip()).strip(" \xa0")


class _Open(NamedTuple):
    tag: str = ""
    is_seen: bool = True
    keeps_lines: bool = False


class _Shown:
    """Gathers the text as lxml passes over a page. It builds no tree, as old pages leave thousands of tags open."""

    def __init__(self) -> None:
        self.pieces, self.open = list[str](), [_Open()]

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        around = self.open[-1]
        kinds = " ".join(attributes.get(name, "") for name in ("class", "id", "role", "epub:type")).split()
        tag = "note link" if tag == "a" and "#" in attributes.get("href", "") else tag
        is_number = {around.tag, tag} == {"sup", "note link"} or (tag, kinds) == ("span", ["lb"])  # of a note or a line
        is_hidden = "hidden" in attributes or HIDDEN_BY_STYLE.search(attributes.get("style", ""))
        is_unseen = is_number or is_hidden or tag in UNSEEN_TAGS or UNSEEN_KINDS.intersection(kinds)
        self.open.append(_Open(tag, around.is_seen and not is_unseen, around.keeps_lines or tag == "pre"))
        self.data(BREAK if BLOCKS.fullmatch(tag) else PICTURE if tag == "img" else "")

    def end(self, tag: str) -> None:
        self.data(BREAK if BLOCKS.fullmatch(tag) else "")
        self.open.pop()

    def data(self, text: str) -> None:
        if self.open[-1].is_seen:
            self.pieces.append(text.replace("\n", BREAK) if self.open[-1].keeps_lines else text)

    def close(self) -> str:
        return "".join(self.pieces)
