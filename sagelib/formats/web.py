"""Web pages and e-books as paragraphs: the text that a browser would show."""

import posixpath
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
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
UNSEEN = ", ".join(
    [
        "title, script, style, noscript, template, nav, button, select, annotation, [hidden]",
        "rt, rp",  # the pinyin over a character
        r"[epub\:type~=pagebreak], [epub\:type~=noteref], [role=doc-pagebreak], [role=doc-noteref]",
        "sup > a[href*='#'], a[href*='#'] > sup",  # the number of a footnote
        ".mw-editsection",  # Wikisource's links for editing
        ".linehead, .parahead, .lineInfo, span.lb, .noteAnchor, #cbeta-copyright",  # CBETA's line numbers and notes
    ]
)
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
    import bs4

    with warnings.catch_warnings(action="ignore"):  # that XHTML looks like XML, or a short page like a file's name
        root = bs4.BeautifulSoup(content, "html.parser")
    unseen = {id(element) for element in root.select(UNSEEN)}
    pieces: list[str] = []
    waiting: list[tuple[Any, bool]] = [(root, False)]  # not recursion, since old pages leave thousands of tags open
    while waiting:
        node, keeps_lines = waiting.pop()
        if not isinstance(node, bs4.Tag):
            is_text = not isinstance(node, bs4.Comment | bs4.Declaration | bs4.Doctype | bs4.ProcessingInstruction)
            pieces.append((node.replace("\n", BREAK) if keeps_lines else node) if is_text else "")
        elif id(node) not in unseen and not HIDDEN_BY_STYLE.search(str(node.get("style", ""))):
            edge = BREAK if BLOCKS.fullmatch(node.name) else ""
            inside = [edge, PICTURE if node.name == "img" else "", *node.contents, edge]
            waiting += [(child, keeps_lines or node.name == "pre") for child in reversed(inside)]
    for paragraph in "".join(pieces).split(BREAK):
        yield joined(line for line in re.sub(r"[ \t\r]+", " ", paragraph).split("\n") if line.strip()).strip(" \xa0")
