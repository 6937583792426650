"""Scholars' editions read as their text, and tools' exports at their true offsets."""

import json

import pytest

import sagelib
from sagelib.errors import UserError


@pytest.fixture
def read(tmp_path):
    def read(ending, content, task="ner", **options):
        (path := tmp_path / f"a{ending}").write_text(content, "utf-8", newline="\r\n")
        return sagelib.read(path, task, **options)

    return read


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "# -*- mode: mandoku-view -*-\n#+TITLE: 甲\n<pb:KR9z0001_WYG_001-1a>¶\n　甲傳¶\n王甲者齊人也少好學¶\n"
            "<pb:KR9z0001_WYG_001-1b>¶\n長遊於&KR0001;山之下(山在/齊東)¶\n(南也/)遂不復歸其鄉里¶\n而卒¶\n李乙者魯人也善鼓琴¶\n",
            ["　甲傳", "王甲者齊人也少好學長遊於〓山之下(山在齊東南也)遂不復歸其鄉里而卒", "李乙者魯人也善鼓琴"],
        ),
        (
            "<pb:KR9z0001_tls_001-1a>¶\n** 1 傳\n1.1《甲傳》\n王甲者，¶\n\n# src: a\n齊人也。¶\n少好學。¶\n\n卒。¶\n",
            ["1 傳", "1.1《甲傳》", "王甲者，齊人也。少好學。", "卒。"],
        ),
        (
            "#------\n#【經文資訊】某藏\n#------\n\n"
            "[0001a01] 釋[1]甲，姓王。\n\n    [1] 甲【大】，乙【宋】\n後卒[＊]。\n",
            ["釋甲，姓王。", "後卒。"],
        ),
        (
            "T99n9999_p0001a01║釋甲一\nT99n9999_p0001a02║釋甲，姓王，少出家於東\nT99n9999_p0001a03(00)║山寺。\n",
            ["釋甲一", "釋甲，姓王，少出家於東山寺。"],
        ),
    ],
)
def test_an_editions_text_file(read, content, expected, wrapped):
    assert list(read(".txt", content, sentences=False, wrapped=wrapped)["text"]) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "<c:docNumber>No. 1</c:docNumber><c:mulu>1 甲</c:mulu><head>甲</head><p>王<c:mulu>甲</c:mulu>至</p>",
            ["甲", "王至"],
        ),
        ('<p>王</p><c:div type="apparatus"><head>校</head></c:div><p><app from="#a"><lem>王</lem></app></p>', ["王"]),
        ("<p><app><lem>王</lem><rdg>玉</rdg></app><app><rdg>至</rdg><rdg>到</rdg></app></p>", ["王至"]),
        ("<app><lem><p>王至</p><p>王去</p></lem><rdg><p>玉至</p></rdg></app>", ["王至", "王去"]),
        ("<p><choice><sic>玉</sic><corr>王</corr></choice><ruby><rb>至</rb><rt>zhì</rt></ruby></p>", ["王至"]),
        ("<p>曰<lg><l>山高<caesura/>水長</l>\n<l>月明</l></lg>云</p>", ["曰", "山高", "水長", "月明", "云"]),
        ("<p>齊<gap><desc>蟲損</desc></gap>王<unclear/>至<unclear>也</unclear></p>", ["齊〓王〓至也"]),
    ],
)
def test_tei(read, body, expected):
    assert list(read(".xml", f'<TEI xmlns:c="urn:c"><text><body>{body}</body></text></TEI>')["text"]) == expected


@pytest.mark.parametrize(
    "spans",
    [
        {"label": [[0, 3, "PER"], [4, 6, "LOC"]]},
        {
            "entities": [
                {"start_offset": 0, "end_offset": 3, "label": "PER"},
                {"start_offset": 4, "end_offset": 6, "label": "LOC"},
            ]
        },
        {
            "label": [
                {"start": 0, "end": 3, "text": "𠮷甲", "labels": ["PER"]},
                {"start": 4, "end": 6, "text": "臨淄", "labels": ["LOC"]},
            ]
        },
        {
            "label": [
                {"start": 0, "end": 2, "text": "𠮷甲", "labels": ["PER"]},
                {"start": 3, "end": 5, "text": "臨淄", "labels": ["LOC"]},
            ]
        },
        {"entities": [[0, 2, "PER"], [3, 5, "LOC"]]},
    ],
    ids=["doccano", "doccano's relations", "Label Studio in UTF-16", "Label Studio", "spaCy"],
)
def test_an_entity_after_a_rare_character_keeps_its_place(read, spans):
    (entities,) = read(".jsonl", json.dumps({"text": "𠮷甲至臨淄", **spans}))["entities"]
    assert entities == [(0, 1, "PER", "𠮷甲"), (3, 4, "LOC", "臨淄")]


def test_a_span_with_two_labels_is_two_entities(read):
    record = {"text": "齊王至", "label": [{"start": 0, "end": 2, "labels": ["PER", "TITLE"]}]}
    assert read(".json", json.dumps(record))["entities"][0] == [(0, 1, "PER", "齊王"), (0, 1, "TITLE", "齊王")]


@pytest.mark.parametrize("ending", [".conllu", ".conll", ".txt"])
@pytest.mark.parametrize("task", [None, "ner", "syntax", "metaphor"])
def test_words_with_no_heads_are_a_text_with_no_tree(read, ending, task):
    rows = read(ending, "1\t河水\t_\tNOUN" + "\t_" * 6 + "\n2\t涨\t_\tVERB" + "\t_" * 6 + "\n", task)
    assert (list(rows["text"]), rows.iloc[0].get("tree")) == (["河水涨"], None)


@pytest.mark.parametrize(
    ("ending", "content", "message"),
    [
        (".conll", "王甲者，齊人也。 -X- _ B-PER\n李乙至。 -X- _ O\n", "whole sentence.*as JSON"),
        (".conll", "王甲至齊 -X- _ B-PER\n\n李乙至 -X- _ O\n", "whole sentence"),
        (".tsv", "#FORMAT=WebAnno TSV 3.3\n#Text=王甲\n1-1\t0-2\t王甲\tPER\n", "INCEpTION as CoNLL 2002"),
        (".jsonl", '{"text": "𠮷甲", "label": [[1, 3, "PER"]]}', "cut a character in two"),
    ],
)
def test_an_export_that_has_lost_its_entities_is_refused(read, ending, content, message):
    with pytest.raises(UserError, match=message):
        read(ending, content)
