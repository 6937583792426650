"""Word documents read as Word shows them, and what cannot be read is named."""

import zipfile

import pytest

import sagelib
from sagelib.errors import UserError
from sagelib.storage import archives

TRANSITIONAL = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/wordprocessingml/main"
OTHERS = """xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" xmlns:m="urn:m" xmlns:x="urn:x"
    xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" """
HIDDEN_STYLE = '<w:style w:type="character" w:styleId="h"><w:rPr><w:vanish/></w:rPr></w:style>'


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def field(*code, result=""):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    parts = "".join(f"<w:r><w:instrText>{part}</w:instrText></w:r>" for part in code)
    return begin + parts + (separate + run(result) if result else "") + end


def either(choice, fallback):
    both = f"<mc:Choice>{choice}</mc:Choice><mc:Fallback>{fallback}</mc:Fallback>"
    return f"<mc:AlternateContent>{both}</mc:AlternateContent>"


@pytest.fixture(params=[TRANSITIONAL, STRICT], ids=["transitional", "strict"])
def read(request, tmp_path):
    def read(body, **parts):
        with zipfile.ZipFile(path := tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, xml in {"document": f"<w:body>{body}</w:body>", "styles": HIDDEN_STYLE, **parts}.items():
                archive.writestr(f"word/{name}.xml", f'<w:{name} xmlns:w="{request.param}" {OTHERS}>{xml}</w:{name}>')
        return list(sagelib.read(path, sentences=False)["text"])

    return read


@pytest.mark.parametrize(
    ("middle", "shown"),
    [
        (field(r' EQ \* jc2 \* "Font:宋体" \o\ad(\s\up 9(', "hǔ", "),浒)"), "浒"),
        (r'<w:fldSimple w:instr="EQ \* jc2 \o\ad(\s\up 9(hǔ);浒)"/>', "浒"),
        (field(r"eq \o\ac(○,印)"), "印"),
        (field("REF a", result="三"), "三"),
        (f'<w:fldSimple w:instr="REF a">{run("三")}</w:fldSimple>', "三"),
        (f"<w:r><w:ruby><w:rt>{run('hǔ')}</w:rt><w:rubyBase>{run('浒')}</w:rubyBase></w:ruby></w:r>", "浒"),
        (f"<w:r>{either('<x:symEx/>', '<w:t>🌙</w:t>')}</w:r>", "🌙"),
        ("<m:oMath><m:r><m:t>a+</m:t></m:r><m:r><m:t>b</m:t></m:r></m:oMath>", "a+b"),
        (run("隐", "<w:vanish/>") + run("藏", '<w:rStyle w:val="h"/>') + run("见", '<w:vanish w:val="0"/>'), "见"),
        (f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('请填')}</w:sdtContent></w:sdt>", ""),
        (f"<w:sdt><w:sdtContent>{run('填了')}</w:sdtContent></w:sdt>", "填了"),
        (f"<w:ins>{run('新')}</w:ins><w:del><w:r><w:delText>旧</w:delText><w:tab/></w:r></w:del>", "新"),
        (f"<w:moveFrom>{run('旧')}</w:moveFrom><w:moveTo>{run('新')}</w:moveTo>", "新"),
        (f'<w:hyperlink r:id="gone">{run("链")}</w:hyperlink>', "链"),
        ("<w:r><w:tab/><w:br/><w:cr/></w:r>", "\t\n\n"),
        ("<w:r><w:drawing><x:inline/></w:drawing></w:r>", "〓"),
        ("<w:r><w:drawing><x:anchor/></w:drawing></w:r>", ""),
        ('<w:r><w:sym w:font="Mine" w:char="F041"/><w:sym w:font="Symbol" w:char="F061"/></w:r>', "〓α"),
    ],
)
def test_what_stands_in_a_sentence(read, middle, shown, caplog):
    assert read(paragraph(run("水") + middle + run("边"))) == [f"水{shown}边"]
    assert caplog.messages == []


@pytest.mark.parametrize(
    "mark", ['<w:framePr w:dropCap="drop"/>', "<w:rPr><w:del/></w:rPr>", "<w:rPr><w:vanish/></w:rPr>"]
)
def test_a_paragraph_runs_on_but_not_out_of_its_cell_or_past_the_end(read, mark):
    cell = f"<w:tbl><w:tr><w:tc>{paragraph(run('格'), mark)}</w:tc></w:tr></w:tbl>"
    body = paragraph(run("河"), mark) + paragraph(run("水")) + cell + paragraph(run("末"), mark)
    assert read(body) == ["河水", "格", "末"]


def test_a_text_box_is_read_once_and_the_notes_follow_the_body(read):
    box = f"<w:txbxContent>{paragraph(run('框'))}</w:txbxContent>"
    boxes = either(
        f"<w:drawing><x:anchor>{box}</x:anchor></w:drawing>", f"<w:pict><x:textbox>{box}</x:textbox></w:pict>"
    )
    body = paragraph(run("天") + f'<w:r>{boxes}<w:footnoteReference w:id="2"/></w:r>' + run("亮")) + paragraph(
        run("末")
    )
    note = f'<w:footnote w:id="2">{paragraph(run("注"))}</w:footnote>'
    assert read(body, footnotes=note) == ["天亮", "框", "末", "注"]


@pytest.mark.parametrize(
    ("middle", "named"),
    [
        ("<w:r><w:drawing><x:chart/></w:drawing></w:r>", "chart"),
        ("<w:r><w:object><x:OLEObject/></w:object></w:r>", "embedded object"),
        ("<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num></m:f></m:oMath>", "equation"),
        (f"<w:future>{run('未知')}</w:future>", "未知"),
    ],
)
def test_what_is_not_read_is_named(read, middle, named, caplog):
    read(paragraph(run("水") + middle))
    assert named in caplog.text


def test_a_fraction_keeps_its_bar(read):
    one, two = (f"<m:r><m:t>{number}</m:t></m:r>" for number in (1, 2))
    assert read(paragraph(f"<m:oMath><m:f><m:num>{one}</m:num><m:den>{two}</m:den></m:f></m:oMath>")) == ["1/2"]


def test_an_embedded_document_is_refused(read):
    with pytest.raises(UserError, match=r"embedded document.*save it again"):
        read(paragraph(run("水")) + '<w:altChunk r:id="c"/>')


def test_what_unpacks_to_too_much_is_refused_by_its_limit(read, monkeypatch):
    with pytest.raises(UserError, match="tags of markup, and the limit is 2,000,000"):
        read("<w:p/>" * archives.MAX_TAGS)
    monkeypatch.setattr("sagelib.storage.files.MAX_BYTES", 10**6)
    with pytest.raises(UserError, match="3 MB once unpacked, and the limit is 1 MB"):
        read(paragraph(run("水" * 10**6)))
