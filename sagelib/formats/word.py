"""Word documents as paragraphs. mammoth reads them, once we have rewritten the parts that it would misread."""

import io
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sagelib.errors import UserError, excerpt
from sagelib.formats.documents import PICTURE, Paragraphs, numbered
from sagelib.formats.text import MISSING, bare
from sagelib.storage.archives import unpacked
from sagelib.storage.files import opened_as

log = logging.getLogger(__name__)

ON = "[not(@w:val='0' or @w:val='false' or @w:val='off')]"  # in XPath, a property that is not switched off
NOT_PLAIN = {  # each is reported, by the names of its elements
    "a chart's or a diagram's text is not read": ("chart", "relIds", "textpath"),
    "an embedded object, such as an old equation, is not read": ("OLEObject", "objectEmbed"),
    "an equation is read as one line, and loses some of its layout": ("num", "sup", "sub", "deg", "d", "acc"),
}
# mammoth drops these with the text that they hold, or fails on them if a link is broken.
WRAPPERS = ("ruby", "rubyBase", "fldSimple", "hyperlink", "dir", "bdo", "AlternateContent", "Choice", "Fallback")
SIGNS = {"den": "/", "sup": "^", "sub": "_"}  # written before these parts of an equation
GUIDED = re.compile(r"\\o(?:\\a.)?\((?:\\s\\up ?\d+\(.*\)|[○□△◇])[,;]([^()]*)\)")  # under pinyin, or in a ring


def paragraphs(path: Path) -> Paragraphs:
    """Return the body with its tables and text boxes, and then the notes, as they read with all changes accepted."""
    from mammoth import documents, docx, transforms

    with opened_as("a Word document", ".docx"):
        files = {name: data for name, data in unpacked(path).items() if name.endswith((".xml", ".rels"))}
        package, parts = _prepared(path, files)
        result = docx.read(package)
        marks = transforms.get_descendants_of_type(result.value, documents.NoteReference)
        notes = {(mark.note_type, mark.note_id): result.value.notes.resolve(mark).body for mark in marks}
    blocks = documents.document([*result.value.children, *(block for body in notes.values() for block in body)])
    texts = [_text(paragraph) for paragraph in transforms.get_descendants_of_type(blocks, documents.Paragraph)]
    if lost := Counter(bare("".join(text for part in parts for text in part.words()))) - Counter("".join(texts)):
        log.warning("%s: some text could not be read, with the characters %s.", path, excerpt("".join(lost)))
    return numbered(texts)


def _text(element: Any) -> str:
    """Return the text of one of mammoth's elements. Its own function for this leaves out line breaks."""
    own = {"Tab": "\t", "Break": "\n"}.get(type(element).__name__) or getattr(element, "value", "")
    return own + "".join(map(_text, getattr(element, "children", [])))


def _prepared(path: Path, files: dict[str, bytes]) -> tuple[io.BytesIO, list["_Part"]]:
    """Return the document as mammoth should see it, and those of its parts that hold its text."""
    from lxml import etree

    roots = {name: etree.fromstring(xml, etree.XMLParser(resolve_entities=False)) for name, xml in files.items() if xml}
    kinds = [(etree.QName(root), root) for root in roots.values()]
    parts = [(name.localname, _Part(root, name.namespace)) for name, root in kinds if name.namespace]
    styles = f"w:style[w:rPr/w:vanish{ON}]/@w:styleId"
    hidden = {style for kind, part in parts if kind == "styles" for style in part.find(styles)}
    with_text = [part for kind, part in parts if kind in ("document", "footnotes", "endnotes")]
    for part in with_text:
        if part.find("//w:altChunk | //w:subDoc"):
            raise UserError("holds an embedded document; open it in Word and save it again, which merges the two")
        part.remove_unseen(hidden)
        for message, names in NOT_PLAIN.items():
            if count := len(part.named(*names)):
                log.warning("%s: %s (%d).", path, message, count)
        part.spell_out()
        part.flatten()
    with zipfile.ZipFile(package := io.BytesIO(), "w") as archive:
        for name, root in roots.items():
            archive.writestr(name, etree.tostring(root, encoding="utf-8"))
    return package, with_text


class _Part:
    """One XML file of a document. The prefix `w` stands for its own namespace, which differs in Strict Open XML."""

    def __init__(self, root: Any, namespace: str) -> None:
        self.root, self.namespace, self.w = root, namespace, f"{{{namespace}}}"

    def find(self, xpath: str, start: Any = None) -> list[Any]:
        return (self.root if start is None else start).xpath(xpath, namespaces={"w": self.namespace})

    def named(self, *names: str) -> list[Any]:
        return list(self.root.iter(*(f"{{*}}{name}" for name in names)))

    def words(self) -> list[str]:
        return [element.text or "" for element in self.root.iter(f"{self.w}t")]

    def remove_unseen(self, hidden_styles: set[str]) -> None:
        """Remove deleted and hidden text, pinyin, a form's prompts, and the second copy of a text box or an emoji."""
        unseen = self.find("//w:del[*]") + self.find("//w:moveFrom[*]") + self.find("//w:tr[w:trPr/w:del]")
        unseen += self.find(f"//w:sdt[w:sdtPr/w:showingPlcHdr{ON}]") + self.find(f"//w:r[w:rPr/w:vanish{ON}]")
        unseen += self.named("rt", "rubyPr") + [x for x in self.named("Choice") if x.getnext() is not None]
        for style in self.find("//w:rStyle") + self.find("//w:pStyle"):
            if style.get(f"{self.w}val") in hidden_styles:
                unseen += self.find("../../descendant-or-self::w:r[not(w:rPr/w:vanish)]", style)
        for element in set(unseen):
            element.getparent().remove(element)

    def spell_out(self) -> None:
        """Write as text what Word keeps in other forms: equations, characters under pinyin, and line breaks."""
        from mammoth.docx.dingbats import dingbats

        for equation in self.named("oMathPara") + self.named("oMath"):
            parts = [part for part in equation.iter("{*}t", "{*}den", "{*}sup", "{*}sub") if part.text or len(part)]
            self._rewrite(equation, "".join(SIGNS.get(part.tag.rpartition("}")[2], part.text) for part in parts))
        for element, code in list(self._fields()):
            if code.strip().upper().startswith("EQ"):
                base = GUIDED.search(code)
                self._rewrite(element, base[1] if base else re.sub(r"^\s*\w+|\\[a-z]+ ?\d*", "", code).strip())
        for element in self.named("cr", "ptab", "noBreakHyphen"):
            self._rewrite(element, {"cr": "\n", "ptab": "\t"}.get(element.tag.removeprefix(self.w), "-"))
        for symbol in self.named("sym"):
            if (symbol.get(f"{self.w}font"), int(symbol.get(f"{self.w}char"), 16) % 0xF000) not in dingbats:
                self._rewrite(symbol, MISSING)

    def flatten(self) -> None:
        """Put each text box after its paragraph, mark the paragraphs that run on, and remove the formatting."""
        from lxml import etree

        for box in reversed(self.named("txbxContent")):
            if (paragraph := next(box.iterancestors(f"{self.w}p"), None)) is not None:
                paragraph.addnext(box)
        for picture in self.named("drawing", "pict", "object"):
            floats = any(True for _ in picture.iter("{*}anchor", "{*}textbox"))
            self._rewrite(picture, "" if floats else PICTURE)
        etree.strip_tags(self.root, *(f"{{*}}{name}" for name in WRAPPERS))
        lost_mark = f"w:rPr[w:del or w:moveFrom or w:vanish{ON}] or w:framePr[@w:dropCap!='none']"
        run_on = self.find(f"//w:p[w:pPr[{lost_mark}]][following-sibling::*[self::w:p or self::w:tbl][1][self::w:p]]")
        etree.strip_elements(self.root, *(self.w + name for name in ("pPr", "rPr", "tcPr", "sdtPr")))
        for paragraph in run_on:  # mammoth joins a paragraph to the next if its mark is deleted
            for name in ("pPr", "rPr", "del"):
                paragraph = etree.SubElement(paragraph, self.w + name)

    def _fields(self) -> Iterator[tuple[Any, str]]:
        """Yield the last element and the code of each field that has no result to show."""
        yield from ((field, field.get(f"{self.w}instr", "")) for field in self.find("//w:fldSimple[not(.//w:t)]"))
        code = ""
        for element in self.root.iter(*(self.w + name for name in ("fldChar", "instrText", "t"))):
            kind = element.get(f"{self.w}fldCharType")
            if kind == "end":
                yield element, code
            is_code = element.tag == f"{self.w}instrText" or kind == "separate"
            code = code + (element.text or "") if is_code else ""

    def _rewrite(self, element: Any, text: str) -> None:
        element.clear()
        element.tag, element.text = f"{self.w}t", text
