"""What a historian gets and gives back: the table of mentions, TEI, brat and the marked page."""

import json
from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pages import Page

from sagelib.cli import main
from sagelib.errors import UserError
from sagelib.export import own_columns, write_table
from sagelib.ner import report
from sagelib.ner.corpus import read
from sagelib.ner.entities import Entity
from sagelib.paths import bundled

CHAPTER = bundled("data") / "sample" / "shiji.jsonl"
TEI = '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>題</title></teiHeader><text><body>{}</body></text></TEI>'


@st.composite
def labelled(draw, alphabet="趙王<>&\"'【】𠮷a ", crossing=True):
    text = draw(st.text(alphabet, min_size=1, max_size=30).filter(str.strip))
    places = st.sampled_from([at for at, character in enumerate(text) if not character.isspace()])
    kinds = st.sampled_from(["PER", "LOC", "OFI", "JOB", "TITLE", "BOOK", "ORG", '官<"&'])
    entities = set()
    for a, b, kind in draw(st.lists(st.tuples(places, places, kinds), min_size=1, max_size=6)):
        i, j = sorted((a, b))
        if crossing or not any(k < i <= m < j or i < k <= j < m for k, m, _, _ in entities):
            entities.add(Entity.at(text, i, j, kind))
    return pd.DataFrame({"text": [text], "entities": [sorted(entities)]})


def content(rows):
    return list(zip(rows["text"], rows["entities"], strict=True))


def spans(rows):
    return [[entity[:3] for entity in entities] for entities in rows["entities"]]


def sheet(tmp_path, *rows):
    write_table(
        pd.DataFrame(rows, columns=["sentence", "entity", "type", "context"][: len(rows[0])]), tmp_path / "a.xlsx"
    )
    return read(tmp_path / "a.xlsx")


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv"])
def test_a_chapters_mentions_read_back_in_any_order(name, tmp_path):
    rows = read(CHAPTER)
    table = report.mentions(rows, "entities", blanks=True)
    assert list(table)[:6] == ["chapter", "sentence", "entity", "type", "score", "context"]
    assert len(report.mentions(rows, "entities")) == table["entity"].count() == rows["entities"].map(len).sum()
    write_table(table.sample(frac=1, random_state=0), tmp_path / name)
    assert dict(content(read(tmp_path / name))) == dict(content(rows))


@given(labelled())
def test_the_context_finds_any_mention_again(tmp_path, rows):
    write_table(report.mentions(rows, "entities"), tmp_path / "a.csv")
    assert content(read(tmp_path / "a.csv")) == content(rows)


def test_spaces_around_a_sentence_do_not_part_its_rows(tmp_path):
    rows = sheet(tmp_path, ("廉頗為趙將。", "廉頗", "PER"), (" 廉頗為趙將。 ", "趙", "LOC"))
    assert spans(rows) == [[(0, 1, "PER"), (3, 3, "LOC")]]


def test_spaces_after_a_line_of_brat_are_not_its_words(tmp_path):
    (tmp_path / "a.txt").write_text("廉頗為趙將。", "utf-8")
    (tmp_path / "a.ann").write_text("T1\tPER 0 2\t廉頗  \n", "utf-8")
    assert spans(read(tmp_path / "a.ann")) == [[(0, 1, "PER")]]


def test_a_person_types_a_name_lengthens_one_and_clears_one(tmp_path):
    text = "藺相如至，藺相如謂趙王曰趙弱。"
    rows = sheet(
        tmp_path,
        (text, "藺相如", "PER", "至，藺【相如】謂趙王"),
        (text, " 趙王 ", "PER", "【藺相如】至"),
        (text, "趙", "LOC", "趙弱"),
        ("王許之。", None, "PER", "【王】許之。"),
    )
    assert spans(rows) == [[(5, 7, "PER"), (9, 10, "PER"), (12, 12, "LOC")], []]


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("context", ["【廉頗】救閼與，閼與", "廉頗救閼與，閼與破【秦】"])
def test_a_copied_row_marks_the_name_typed_over_it_wherever_that_stands(copies, context, tmp_path):
    text = "廉頗救閼與，閼與破秦。"
    found = [(text, "廉頗", "PER", "【廉頗】救閼與，閼與"), (text, "秦", "LOC", "廉頗救閼與，閼與破【秦】")]
    rows = sheet(tmp_path, *found, *[(text, "閼與", "LOC", context)] * copies)
    assert spans(rows) == [[(0, 1, "PER"), (3, 4, "LOC"), (6, 7, "LOC"), (9, 9, "LOC")]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            ("趙王曰趙弱。", "趙", "LOC"),
            "row 2: the entity '趙' comes 2 times .* context: 【趙】王曰 or 王曰【趙】弱。",
        ),
        (("趙王曰趙弱。", "趙", "LOC", "趙王【曰】"), "comes 2 times"),
        (("趙王曰趙弱。", "赵", "LOC"), "row 2: the entity '赵' is not in"),
        (("趙王曰趙弱。", "趙王", None), "row 2: the entity '趙王' needs a type"),
    ],
)
def test_a_row_that_is_not_clear_says_what_to_do(row, message, tmp_path):
    with pytest.raises(UserError, match=message):
        sheet(tmp_path, row)


@pytest.mark.parametrize("name", ["a.xml", "a.ann"])
def test_tei_and_brat_keep_the_sample_and_a_chapter(name, tmp_path):
    for rows in (read("sample"), read(CHAPTER)):
        report.write_annotated(rows, tmp_path / name, "entities")
        assert content(read(tmp_path / name)) == content(rows)
    assert name == "a.ann" or list(read(tmp_path / name)["chapter"]) == list(rows["chapter"])


@given(labelled("趙王<>&\"'𠮷a \n\r\t\u3000", crossing=False))
def test_tei_keeps_any_text_and_any_nesting(tmp_path, rows):
    report.write_annotated(rows, tmp_path / "a.xml", "entities")
    assert "".join(ElementTree.parse(tmp_path / "a.xml").find(".//{*}div/{*}p").itertext()) == rows["text"][0]
    assert content(read(tmp_path / "a.xml")) == content(rows)


@given(labelled())
def test_brat_keeps_any_spans_at_offsets_that_spell_them(tmp_path, rows):
    rows = pd.concat([read("sample")[:5], rows, rows]).drop(columns="split")
    report.write_annotated(rows, tmp_path / "a.ann", "entities")
    text = (tmp_path / "a.txt").read_text("utf-8")
    for _, where, words in (line.split("\t") for line in (tmp_path / "a.ann").read_text("utf-8").splitlines()):
        assert text[slice(*map(int, where.split()[1:]))] == words
    assert content(read(tmp_path / "a.ann")) == content(rows)
    (tmp_path / "a.txt").unlink()


def test_tei_reports_the_span_that_crosses_and_refuses_a_control_code(tmp_path, caplog):
    text = "趙王遷來"
    rows = pd.DataFrame({"text": [text], "predicted": [[Entity.at(text, *s) for s in [(0, 1, "PER"), (1, 2, "OFI")]]]})
    report.write_annotated(rows, tmp_path / "a.xml")
    assert "王遷 (OFI) crosses 趙王 (PER)" in caplog.text
    with pytest.raises(UserError, match="control code"):
        report.write_annotated(rows.assign(text=text + "\x0c"), tmp_path / "a.xml")
    assert spans(read(tmp_path / "a.xml")) == [[(0, 1, "PER")]]


def test_tei_as_an_editor_lays_it_out(tmp_path):
    body = """<div><list><item>見 <rs type="官">大將軍</rs></item></list>
      <p>
        <persName type="full"><placeName>趙</placeName>
          <choice><abbr>文王</abbr><expan>惠文王</expan></choice></persName><note>注</note>讀<lb/>
        <title>Book of
           Odes</title>。<app><lem>去</lem><rdg>來</rdg></app></p><persName>廉頗</persName></div>"""
    (tmp_path / "a.xml").write_text(TEI.format(body.replace("<persName>廉頗</persName>", "")), "utf-8")
    rows = read(tmp_path / "a.xml")
    assert list(rows["text"]) == ["見大將軍", "趙惠文王讀Book of Odes。去"]
    assert spans(rows) == [[(1, 3, "官")], [(0, 0, "LOC"), (0, 3, "PER"), (5, 16, "BOOK")]]
    (tmp_path / "a.xml").write_text(TEI.format(body), "utf-8")
    assert "".join(read(tmp_path / "a.xml")["text"]) == "".join(rows["text"]) + "廉頗"
    (tmp_path / "a.xml").write_text(TEI.format("<p>王來。</p>"), "utf-8")
    assert content(read(tmp_path / "a.xml")) == [("王來。", None)]


@pytest.mark.parametrize(
    ("mark", "end", "start"), [("", "\n", 4), ("", "\r\n", 6), ("", "\r\n", 4), ("\ufeff", "\r\n", 7)]
)
def test_brat_offsets_with_and_without_windows_line_ends(mark, end, start, tmp_path, caplog):
    (tmp_path / "a.txt").write_bytes(f"{mark}王來{end}{end}廉頗去{end}".encode())
    (tmp_path / "a.ann").write_bytes(f"T1\tPER {start} {start + 2}\t廉頗{end}#1\tAnnotatorNotes T1\t將{end}".encode())
    assert content(read(tmp_path / "a.ann")) == [("王來", []), ("廉頗去", [(0, 1, "PER", "廉頗")])]
    assert "notes (1 lines)" in caplog.text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("T1\tPER 0 3\t廉頗", "line 1: .* spell '廉頗去'"),
        ("T1\tPER 0 1;2 3\t廉 去", "several pieces"),
        ("廉頗 PER", "not a span"),
    ],
)
def test_a_faulty_brat_file_is_refused(line, message, tmp_path):
    (tmp_path / "a.ann").write_text(line, "utf-8")
    with pytest.raises(UserError, match=r"beside it, as a\.txt"):
        read(tmp_path / "a.ann")
    (tmp_path / "a.txt").write_text("廉頗去", "utf-8")
    with pytest.raises(UserError, match=message):
        read(tmp_path / "a.ann")


@given(labelled("趙王<>&\"' /script𠮷。"))
def test_the_page_holds_the_whole_text_and_every_link_leads_somewhere(rows):
    page = Page(report.to_html(rows.assign(predicted=rows["entities"]), "<script>"))
    assert (page.text(), page.open, "script" in page.tags) == (rows["text"][0], [], False)
    assert {link.removeprefix("#") for link in page.links} <= set(page.ids)
    covered = {at for start, end, _, _ in rows["entities"][0] for at in range(start, end + 1)}
    assert {at for at, (_, around) in enumerate(page.characters) if around & {"mark", "u"}} == covered


@pytest.fixture
def predict(saved_recogniser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "傳.txt").write_bytes("\ufeff齊王使田忌守臨淄。丞相聞之。\r\n\r\n　丞相蕭何自長安來。\r\n".encode())
    return lambda *flags: main(["predict", str(saved_recogniser), "傳.txt", *flags])


def test_every_output_of_the_command_has_the_same_mentions(predict, tmp_path, capsys):
    (tmp_path / "names.txt").write_text("自长 NEW", "utf-8")
    flags = ["--names", "names.txt", "--threshold=-2"]
    assert predict(*flags, "--scores") == 0
    listed = [item for line in capsys.readouterr().out.splitlines() for item in json.loads(line)["predicted"]]
    expected = [(item["entity"], item["type"]) for item in listed]
    assert len(expected) > 1
    assert [item["entity"] for item in listed if item["score"] is None] == ["自長"]
    for name, more in {"a.xml": [], "a.ann": ["--sentences"], "a.xlsx": ["--rows", "mentions"]}.items():
        assert predict(*flags, *more, "--output", name) == 0
        assert [(e.entity, e.type) for entities in read(name)["entities"] for e in entities] == expected
    table = own_columns("a.xlsx")
    assert (set(table["chapter"]), table["sentence"][0]) == ({"傳"}, "齊王使田忌守臨淄。")
    assert [x or None for x in table["score"]] == [item["score"] and round(item["score"], 2) for item in listed]
    assert predict(*flags, "--output", "a.html") == 0
    assert f"Mentions: {len(expected)}," in (tmp_path / "a.html").read_text("utf-8")
    assert main(["read", "ner", "a.xml", "--output", "b.ann"]) == 0
    assert content(read("b.ann")) == content(read("a.xml"))
    assert predict() == 0
    assert "score" not in capsys.readouterr().out


def test_brat_never_replaces_a_users_text(predict, tmp_path, capsys):
    source, before = tmp_path / "傳.txt", (tmp_path / "傳.txt").read_bytes()
    assert predict("--no-sentences", "--output", "a.ann") == predict("--output", "傳.ann") == 0
    assert (source.read_bytes(), content(read("傳.ann"))) == (before, content(read("a.ann")))
    source.write_bytes(before := source.read_text("utf-8").encode("utf-16"))
    (tmp_path / "notes.txt").write_bytes(b"mine")
    assert (predict("--output", "傳.ann"), predict("--output", "notes.ann")) == (1, 0)
    assert capsys.readouterr().err.count("holds something else") == 1
    assert (source.read_bytes(), next(tmp_path.glob("notes-yours-*.txt")).read_bytes()) == (before, b"mine")
