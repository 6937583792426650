import json
from collections import Counter
from xml.etree import ElementTree

import pytest
from folders import TESTS
from hypothesis import given
from hypothesis import strategies as st

from sagelib.corpora import select, train_and_dev
from sagelib.errors import UserError
from sagelib.formats import tei
from sagelib.ner import formats
from sagelib.ner.corpus import read
from sagelib.ner.entities import Entity, places

INPUTS = TESTS / "inputs" / "ner"
CLEAN = json.loads((INPUTS / "clean.json").read_bytes())


def written(tmp_path, name, content, encoding="utf-8"):
    (tmp_path / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode(encoding))
    return tmp_path / name


@pytest.mark.parametrize("name", ["clean.json", "same-exclusive-ends.json", "same-bom.jsonl"])
def test_each_way_of_saving_reads_the_same(name):
    rows = read(INPUTS / name).to_dict("records")
    assert [row | {"entities": [entity._asdict() for entity in row["entities"]]} for row in rows] == CLEAN


def test_offsets_that_disagree_with_their_string_are_refused_by_record():
    with pytest.raises(UserError, match=r"record-2\.json: record 2: offsets 1 to 2 .* spell '人 ', but .* '长安'"):
        read(INPUTS / "bad-offsets-in-record-2.json")


@pytest.mark.parametrize(
    ("entities", "message"),
    [
        ([{"start_idx": 0, "end_idx": 3, "type": "PER"}], "no span of its 3 characters"),
        ([{"start_idx": -1, "end_idx": 2, "type": "PER"}], "no span"),
        ([{"start_idx": 2, "end_idx": 1, "type": "PER"}], "no span"),
        ([{"start": 0, "end": 1, "type": "PER"}], "whole number as its start_idx"),
        ([{"start_idx": 0, "end_idx": 1}], "name as its type"),
        ("齐王", "must be a JSON list"),
    ],
)
def test_a_malformed_entity_is_refused(tmp_path, entities, message):
    with pytest.raises(UserError, match=f"record 1: .*{message}"):
        read(written(tmp_path, "a.json", [{"text": "齐王来", "entities": entities}]))


@pytest.mark.parametrize("spelling", ["per", "ＰＥＲ", "PER."])
def test_a_type_spelled_two_ways_is_refused(tmp_path, spelling):
    odd = {"text": "齐王", "entities": [{"start_idx": 0, "end_idx": 1, "type": spelling}]}
    with pytest.raises(UserError, match=f"record 4: the types '{spelling}' and 'PER'"):
        read(written(tmp_path, "a.json", [*CLEAN, odd]))


def test_offsets_may_be_written_as_a_spreadsheet_exports_them(tmp_path):
    record = {"text": "齐王", "entities": [{"start_idx": "0", "end_idx": 1.0, "type": "PER"}]}
    assert read(written(tmp_path, "a.jsonl", [record]))["entities"][0] == [(0, 1, "PER", "齐王")]


def test_one_file_cannot_mix_the_two_kinds_of_end(tmp_path):
    exclusive = json.loads((INPUTS / "same-exclusive-ends.json").read_bytes())
    with pytest.raises(UserError, match="record 4"):
        read(written(tmp_path, "a.json", [*CLEAN, exclusive[1]]))


@pytest.mark.parametrize(
    ("name", "separator", "tags"),
    [
        ("a.bio", " ", "B-人名 I-人名 O B-LOC B-LOC I-LOC I-LOC"),
        ("a.txt", "\t", "B-人名 E-人名 O S-LOC B-LOC I-LOC E-LOC"),
        ("a.char.bmes", "  n ", "B-人名 E-人名 O S-LOC B-LOC M-LOC E-LOC"),
        ("a.tsv", "\t", "I_人名 I_人名 O I_LOC B_LOC I_LOC I_LOC"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_each_tag_scheme_reads_the_same(tmp_path, name, separator, tags, encoding):
    lines = [character + separator + tag for character, tag in zip("田忌 齐咸阳宫", tags.split(), strict=True)]
    corpus = read(written(tmp_path, name, "\r\n".join([*lines, "", " ", f"去{separator}O"]), encoding))
    assert list(corpus["text"]) == ["田忌 齐咸阳宫", "去"]
    assert list(corpus["entities"]) == [[(0, 1, "人名", "田忌"), (3, 3, "LOC", "齐"), (4, 6, "LOC", "咸阳宫")], []]


def test_a_line_without_a_tag_is_refused_and_not_read_as_text(tmp_path):
    with pytest.raises(UserError, match="line 3: '使'"):
        read(written(tmp_path, "a.txt", "田 B-PER\n忌 I-PER\n使\n齐 B-LOC\n"))


def test_plain_text_is_unlabelled_and_may_be_a_chapter(tmp_path, monkeypatch):
    corpus = read(written(tmp_path, "a.txt", "齐王来。\n" + "久之乃去" * 500), sentences=False)
    assert (list(corpus["entities"]), len(corpus["text"][1])) == ([None, None], 2000)
    monkeypatch.setattr(formats, "MAX_PARAGRAPH", 1999)
    with pytest.raises(UserError, match=r"line 2: .* limit is 1,999"):
        read(tmp_path / "a.txt")


def test_a_lone_file_gets_a_dev_split():
    train, dev = train_and_dev(read("sample").drop(columns="split"))
    assert (len(train), len(dev)) == (135, 16)


def test_the_sample_has_five_types_nesting_and_glosses():
    sample = read("sample")
    assert {entity.type for row in select(sample, "train")["entities"] for entity in row} == {
        *("PER", "LOC", "JOB", "BOOK", "TIME")
    }
    assert {place.depth for row in sample["entities"] for place in places(row).values()} == {0, 1, 2}
    assert sample["gloss"].notna().all()


@given(st.sets(st.tuples(st.integers(0, 8), st.integers(0, 4), st.sampled_from("AB"))))
def test_nesting_is_that_of_sets_of_positions(spans):
    covers = {Entity(start, start + more, kind, ""): set(range(start, start + more + 1)) for start, more, kind in spans}
    for entity, place in places(covers).items():
        depth = sum(covers[entity] < other for other in covers.values())
        holds = any(other < covers[entity] for other in covers.values())
        assert place == ("inner" if depth else "outer" if holds else "flat", depth)


def test_tei_keeps_corrections_and_nesting_and_never_cuts_an_entity():
    document = """<div xmlns="http://www.tei-c.org/ns/1.0"><head><placeName><placeName>趙</placeName>都</placeName></head>
    <p><persName><g/>
    公<roleName>禪師</roleName></persName>曰：「<choice><sic>未</sic><corr>來</corr></choice>！」<note>注。</note><name>梵</name><date>二。年</date>也
    </p><linkGrp><p>無</p></linkGrp></div>"""
    assert list(tei.sentences(ElementTree.fromstring(document))) == [
        ("趙都", [(0, 0, "LOC"), (0, 1, "LOC")]),
        ("〓公禪師曰：「來！」", [(0, 3, "PER"), (2, 3, "TITLE")]),
        ("梵二。年也", [(1, 3, "TIME")]),
    ]


@pytest.mark.full("song-gaoseng-zhuan")
def test_song_gaoseng_zhuan_has_the_counts_in_the_docs():
    found = {}
    for split, rows in read("song-gaoseng-zhuan").groupby("split"):
        types = Counter(entity.type for row in rows["entities"] for entity in row)
        inner = sum(place.depth > 0 for row in rows["entities"] for place in places(row).values())
        found[split] = [len(rows), rows["text"].str.len().sum(), *map(types.get, tei.TYPES.values()), inner]
    assert found == {
        "train": [12_253, 252_449, 8_209, 6_765, 2_009, 929, 2_794],
        "dev": [1_354, 27_331, 907, 720, 216, 120, 336],
        "test": [1_478, 30_191, 986, 749, 232, 108, 307],
    }


@pytest.mark.full("c-clue")
def test_c_clue_skips_its_two_broken_lines_and_says_so(caplog):
    assert read("c-clue")["split"].value_counts().to_dict() == {"train": 1900, "dev": 238, "test": 238}
    assert "train line 146 and train line 1441" in caplog.text
