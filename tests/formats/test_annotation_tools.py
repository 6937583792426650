"""Files in the shapes that corpora, annotation tools and spreadsheets give them."""

import datetime
import json

import openpyxl
import pandas as pd
import pytest
from folders import TESTS
from hypothesis import given
from hypothesis import strategies as st

import sagelib
from sagelib.cli import main
from sagelib.errors import UserError
from sagelib.export import own_columns, write_table
from sagelib.mapping import corpus as mapping
from sagelib.metaphor.corpus import read
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.presets import preset
from sagelib.metaphor.scores import score
from sagelib.metaphor.train import train
from sagelib.ner import corpus as ner
from sagelib.ner.names import read_names
from sagelib.syntax.edits import EditedTrees, with_root

INPUTS = TESTS / "inputs"
REPORTED = INPUTS / "reported"
KING, CITY, QI = (0, 1, "PER"), (3, 4, "LOC"), (0, 0, "LOC")
MOON, SCHOOL, RIVER = "月亮是一把镰刀。", "他去了学校。", "时间是一条河。"


@pytest.fixture
def file(tmp_path):
    def write(name, content, encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def entities(path, **layout):
    rows = ner.read(path, **layout)
    return {text: found and [e[:3] for e in found] for text, found in zip(rows.text, rows.entities, strict=True)}


def labels(path, **layout):
    return [tuple(row) for row in read(path, **layout)[["text", "label"]].to_numpy()]


@pytest.mark.parametrize(
    ("names", "right"),
    [
        ("position-digits.bio", {"齊王至臨淄": [KING, CITY]}),
        ("two-tag-columns.bio", {"齊王至臨淄": [QI, KING, CITY]}),
        ("joined-tags.bio", {"齊王至": [QI, KING]}),
        ("numbered-lines.conll bilou.txt", {"齊王至趙": [KING, (3, 3, "LOC")]}),
        ("sentence-per-line.txt", {"齊王至臨淄": [KING, CITY], "田忌去": [KING]}),
        ("sentence-per-line-x02.tsv", {"齊王至": [KING], "田忌去": [KING]}),
        ("character-per-line.txt", {"齊王至臨淄。": None}),
        ("string-under-text.jsonl doccano-labels.jsonl tei.xml", {"齊王至臨淄。": [KING, CITY]}),
        ("cluener.json", {"齊王至臨淄。": [(0, 1, "name"), (3, 4, "address")]}),
        ("doccano-entities.jsonl label-studio.json label-studio.csv", {"齊王至臨淄。": [KING]}),
        ("crlf-in-cell.csv", {"是歲\r\n齊王至。": [(4, 5, "PER")]}),
        ("gbk-dialogue.txt", dict.fromkeys(["王問曰：「何也？」", "曰：「善。」", "對曰：「諾。」"])),
        ("shift-jis.txt", {"他雄壯如熊。": None}),
    ],
)
def test_entity_files(names, right):
    assert [entities(REPORTED / name) for name in names.split()] == [right] * len(names.split())


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("big5.txt", [("時間是一條不回頭的河。", None), ("寒風啃著他的耳朵。", None), ("他長得像他的父親。", None)]),
        ("open-quote.tsv", [(f'"{MOON}', "noun"), (SCHOOL, "literal"), ('寒风咬人。"', "verb")]),
        ("tsv-leading-quote.tsv", [('"时间"是一条河。', "noun"), ("他来了。", "literal")]),
        ("traditional-header.csv", [("時間是一條不回頭的河。", "noun")]),
        ("list-label.jsonl", [(MOON, "noun")]),
        ("one-pretty-object.json", [("时间是河", "noun")]),
    ],
)
def test_metaphor_files(name, right):
    assert labels(REPORTED / name) == right


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("untyped-tags.txt", "line 1: '齊 B' .* needs its type"),
        ("label-tab-text.txt", "is a table, .* that column's number"),
        ("excel-unicode-other-header.txt", "is a table, .* '例句', '标签'"),
        ("json-lines.txt", "line 1, line 2: has no text, only 'sent', 'tenor'"),
        ("error-cells.xlsx", "row 2: #N/A is Excel's error"),
        ("unknown-header.csv", "It has 'sent_txt', 'tags';"),
        ("damaged-zip.xlsx", "cannot be read as a workbook"),
        ("unknown-attribute.xlsx", "cannot be read as a workbook"),
        ("deep.json", "nested too deeply"),
        ("long-number.jsonl", "line 1: .* too many digits"),
    ],
)
def test_what_is_not_understood_is_refused_by_name(name, message):
    with pytest.raises(UserError, match=f"(?s){name}: .*{message}"):
        read(REPORTED / name)


def test_the_remedies_work():
    assert labels(REPORTED / "label-tab-text.txt", text_column=2, label_column="1", labels="1=verb") == [
        (MOON, "verb"),
        (SCHOOL, "literal"),
    ]
    assert labels(REPORTED / "excel-unicode-other-header.txt", text_column="例句")[0] == (RIVER, "noun")
    assert labels(REPORTED / "json-lines.txt", text_column="sent")[0] == (MOON, None)


@pytest.mark.parametrize(
    "content",
    [
        "齊 B-LOC,B-PER\n王 I-PER\n至 O",  # joined in another order
        "齊 B-PER S-LOC\n王 E-PER\n至 O",  # as many columns as it has levels
        "齊 n B-NP B-PER U-LOC\n王 n I-NP L-PER O\n至 v O O O",
        "齊 B-n B-PER B-LOC\n王 E-n I-PER O\n至 S-v O O",
        "# id = 1\ns1\t0\t齊\tB-PER\tB-LOC\ns1\t1\t王\tI-PER\tO\ns1\t2\t至\tO\tO",
        "word\ttag\n  齊\tB-PER+B-LOC \n王\tI-PER\n至\tO",
        "text\tlabel\n齊\tB-PER|B-LOC\n王\tI-PER\n至\tO",
        "齊/B-PER|B-LOC 王/I-PER 至/O",
        "text_a\tlabel\n齊王至\tB-PER|B-LOC I-PER O",
        "text\tlabel\n齊 王 至\tB-PER|B-LOC I-PER O",
    ],
)
def test_other_layouts_of_tags(file, content):
    assert entities(file("a.txt", content)) == entities(file("a.tsv", content)) == {"齊王至": [QI, KING]}


def test_digits_and_spaces_are_tokens_too(file):
    assert entities(file("a.bio", "10\tB-T\n21\tI-T\n月2\tI-T")) == {"12月": [(0, 2, "T")]}
    assert entities(file("a.bio", "1 B-T\n2 I-T\n\n3 O")) == {"12": [(0, 1, "T")], "3": []}
    assert entities(file("a.bio", "1\t齊\tO\n2\t \tO\n3\t王\tB-PER")) == {"齊 王": [(2, 2, "PER")]}


def studio(*results):
    return [{"id": 1, "data": {"text": "齊王至"}, "annotations": [{"result": result} for result in results]}]


SPAN = {"start": 0, "end": 2, "text": "齊王", "labels": ["PER"]}


@pytest.mark.parametrize(
    "content",
    [
        {"text": "齊王至", "label": [[0, 2, "PER"]]},
        {"text": "齊王至", "entities": [[0, 2, "PER"]], "label": "news"},
        {"text": "齊王至", "spans": [{"start": 0, "end": 2, "label": "PER"}], "tags": ["history"]},
        {"text": "齊王至", "entities": [{"start": 0, "end": 1, "type": "PER", "span": "齊王"}]},
        {"text": "齊王至", "labels": ["B-PER", "I-PER", "O"]},
        {"text": "齊王至", "label": str([SPAN])},
        studio([{"value": SPAN}, {"type": "relation"}], [{"value": SPAN}]),
    ],
)
def test_other_layouts_of_spans(file, content):
    assert entities(file("a.json", content)) == {"齊王至": [KING]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", studio([{"value": SPAN}], []), "2 annotations that differ"),
        ("a.json", studio([{"value": SPAN | {"labels": ["PER", 2]}}]), "a name as its type"),
        ("a.json", {"text": "齊王至", "label": [[0, 4, "PER"]]}, "no span of its 3"),
        ("a.json", {"text": "齊王至", "ner_tags": [1, 2, 0]}, "tags with types"),
        ("a.json", {"text": "齊王至", "label": {"PER": ["齊王"]}}, "as in CLUENER"),
        ("a.txt", "齊 王 至\tB-PER I-PER", "line 1: has 2 tags for 3 tokens"),
        ("a.txt", "齊 王\tB-PER I-PER\n田 忌", "line 2"),
        ("a.json", studio([{"value": SPAN | {"text": "田忌"}}]), "the end excluded"),
        ("a.txt", "齊王/nr 至/v", "'nr' is not a tag"),
        ("a.txt", "齊 PER-B\n王 PER-I\n至 O", "line 1"),
        ("a.bio", "齊 B-PER B-LOC\n王 IPER O\n至 O O", "line 2"),
        ("a.csv", "text,label\n齊,B-PER\n王,I-PER", "one token and its tag"),
    ],
)
def test_spans_that_are_in_doubt_are_refused(file, name, content, message):
    with pytest.raises(UserError, match=message):
        ner.read(file(name, content))


def test_a_field_of_spans_can_be_named_and_types_renamed(file):
    path = file("a.json", {"text": "齊王至", "mine": [[0, 2, "name"]], "entities": []})
    assert entities(path, label_column="mine", labels={"name": "PER"}) == {"齊王至": [KING]}


def test_label_studio_gives_a_sentence_its_label(file):
    assert labels(file("a.json", studio([{"value": {"choices": ["noun"]}}]) + studio())) == [
        ("齊王至", "noun"),
        ("齊王至", None),
    ]


@pytest.mark.parametrize("name", ["conll-x.conll", "space-token.conllu"])
def test_trees(name):
    (tree,) = read(REPORTED / name)["tree"]
    assert (tree.words, tree.heads) == (("寒风", "咬人"), (2, 0))


def test_a_tree_with_a_space_for_its_root_is_read_and_edited(file, tmp_path):
    rows = [(1, "风", 2), (2, "  ", 0), (3, "来", 2)]
    path = file("edited-x.conllu", "".join(f"{n}\t{w}\t{w}\t_\t_\t_\t{h}\tdep\t_\t_\n" for n, w, h in rows))
    (tree,) = EditedTrees(tmp_path).load("x").values()
    assert (tree.text, tree.heads) == ("风 来", (0, 1))
    EditedTrees(tmp_path).save(with_root(tree, 2))
    assert [(each.text, each.heads) for each in sagelib.read_conllu(path)] == [("风 来", (2, 0))]


def test_splits(file, caplog):
    assert list(read(REPORTED / "merged-split.xlsx")["split"]) == ["train", "test", "test"]
    assert (list(read(REPORTED / "split-val.csv")["split"]), caplog.text) == (["dev"], "")
    assert list(read(file("a.csv", f"text,split\n{MOON},测试集\n{SCHOOL},"))["split"]) == ["test", None]


@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_older_and_open_workbooks_read_as_xlsx_does(ending):
    book = INPUTS / "metaphor" / "same.xlsx"
    pd.testing.assert_frame_equal(read(book.with_suffix(f".{ending}")), read(book))


def test_a_format_in_the_last_column_adds_no_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text", "date"])
    book.active.append([MOON, datetime.datetime(2024, 5, 1)])
    book.active["XFD1048576"].number_format = "0.0"
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx").to_dict("records") == [{"text": MOON, "label": None, "date": "2024-05-01"}]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("賈誼少時好讀詩、書。", "gbk"),
        ("馬克‧吐溫的書是一條河～", "cp950"),
        ("【王\n【王", "utf-8"),
        ("髙橋は山へ行つた。", "cp932"),
    ],
)
def test_encodings(file, text, encoding):
    assert list(read(file("a.txt", text, encoding))["text"]) == text.split("\n")


def test_an_encoding_can_be_named(file):
    path = file("a.txt", f"ok\n{MOON}", "hz")
    assert labels(path, encoding="hz")[1] == (MOON, None)
    with pytest.raises(UserError, match="no encoding 'chinese-simple'"):
        read(path, encoding="chinese-simple")
    with pytest.raises(UserError, match="line 2 is not text in utf-8"):
        read(file("a.txt", f"ok\n{MOON}", "gbk"), encoding="utf-8")


def test_the_first_twenty_faults_come_together_with_excels_row_numbers(file):
    rows = ['"A title\nin two lines",', "", "text,label", '"好\n的",1', "好", ",1", *[f"好,x{n}" for n in range(30)]]
    with pytest.raises(UserError) as error:
        read(file("a.csv", "sep=,\n" + "\n".join(rows)))
    first, *listed = str(error.value).split("\n  ")
    assert first.endswith("has 32 faults. The first 20 are:")
    assert [line.partition(":")[0] for line in listed] == [f"row {n}" for n in range(5, 25)]
    assert ("fewer cells" in listed[0], "blank" in listed[1], "'x0'" in listed[2]) == (True, True, True)


@pytest.mark.parametrize(("reader", "field"), [(ner.read, "entities"), (mapping.read, "metaphors")])
def test_faults_of_every_stage_are_listed_in_order(file, reader, field):
    span = {"start_idx": 5, "end_idx": 6}
    lines = [json.dumps({"text": "好", field: [span | {"type": "PER", "source": span}]}), "{", '{"text": " "}']
    with pytest.raises(UserError, match=r"(?s)3 faults.*line 1: offsets.*line 2: is not JSON.*line 3: .*blank"):
        reader(file("a.jsonl", "\n".join(lines)))


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (f"text,label\n{MOON},2\n\ufefftext,label\n{SCHOOL},0", "repeat the header"),
        (f'text,label\n"{MOON},2\n{SCHOOL}",0', "Row 2 has a cell that looks like several rows"),
        ("text,label\n????????,2", "question marks"),
        (f"text,label\n{MOON},2\nThe moon.,2", "1 of its 2 texts have no Chinese, such as 'The moon.'"),
    ],
)
def test_doubts_are_warned_of(file, caplog, content, warning):
    read(file("a.csv", content))
    assert [warning in message for message in caplog.messages] == [True]


def test_a_txt_file_with_one_column_keeps_its_commas_and_a_stray_tab_is_warned_of(file, caplog):
    assert labels(file("a.txt", "例句\n好,的"), text_column="例句") == [("好,的", None)]
    assert labels(file("a.txt", "text,label\n好,noun")) == [("好", "noun")]
    read(file("a.txt", f"{MOON}\t1\n\t{SCHOOL}\n{RIVER}"))
    assert "a tab is read as text in '月亮" in caplog.text


@pytest.mark.parametrize("meanings", ["是=metaphor，否=literal", {"是": "隐喻", "否": 0}])
def test_labels_can_be_given_their_meanings(file, meanings):
    path = file("a.csv", f"text,label\n{MOON},是\n{SCHOOL},否")
    assert labels(path, labels=meanings) == [(MOON, "metaphor"), (SCHOOL, "literal")]
    assert list(mapping.read(path, labels="是=metaphor,否=literal")["figurative"]) == [True, False]
    for wrong, message in {None: "--labels", "是": "needs pairs", "是=simile": "'simile' is not a meaning"}.items():
        with pytest.raises(UserError, match=message):
            read(path, labels=wrong)


def test_a_model_learns_from_metaphors_of_either_kind_and_names_none(sample, tmp_path):
    binary = sample.assign(label=sample["label"].where(sample["label"] == "literal", "metaphor"))
    train(binary, preset("quick", epochs=14, learning_rate=0.003)).save(tmp_path / "model")
    rows = Detector.load(tmp_path / "model").predict(binary[binary["split"] == "train"])
    assert list(rows["predicted"]) == ["literal" if p >= 0.5 else "metaphor" for p in rows["p_literal"]]
    assert (rows["predicted"] == rows["label"]).mean() > 0.75  # always saying metaphor gives two thirds
    scores = score(["metaphor", "metaphor", "literal"], ["verb", "noun", "verb"])
    assert (scores["labels"], scores["confusion_matrix"]) == (["literal", "metaphor"], [[0, 1], [0, 2]])


@pytest.mark.parametrize(
    ("model", "name", "content", "kept"),
    [
        ("saved", "a.csv", "句子,类别\n{},散文", {"类别": "散文"}),
        ("saved", "a.csv", "text,label,split,tree\n{},yes,fold 1,oak", {"label": "yes", "tree (2)": "oak"}),
        ("saved", "a.csv", "text,label,标签\n{},a,b", {"label": "a", "标签": "b"}),
        ("saved_recogniser", "a.csv", "text,entity,type,tree\n{},秦,state,oak", {"entity": "秦", "tree (2)": "oak"}),
        ("saved_recogniser", "a.csv", "text,entities\n{},齊王", {"entities": "齊王"}),
        ("saved_recogniser", "a.txt", "寒 B\n风 I\n啃 O\n着 O\n他 O\n的 O\n耳 O\n朵 O\n。 O", {}),
        ("saved_finder", "a.csv", "text,source,target\n{},diary,children", {"source": "diary"}),
    ],
)
def test_predict_never_fails_over_a_label(request, file, capsys, model, name, content, kept):
    text = "寒风啃着他的耳朵。"
    assert main(["predict", str(request.getfixturevalue(model)), str(file(name, content.format(text)))]) == 0
    out, err = capsys.readouterr()
    assert (kept | {"text": text}).items() <= json.loads(out).items()
    assert "labels are not read" in err


@pytest.mark.parametrize("ending", ["csv", "tsv"])
@given(st.text("'-=+@ \"\t\r\n,;1好", max_size=6))
def test_any_text_comes_back_from_a_delimited_file(tmp_path_factory, ending, start):
    table, path = pd.DataFrame({"text": [f"{start}好"], "note": [start]}), tmp_path_factory.mktemp("t") / f"a.{ending}"
    write_table(table, path)
    assert own_columns(path).to_dict("records") == table.to_dict("records")


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx"])
def test_half_an_emoji_is_written_as_its_escape(tmp_path, ending):
    output = tmp_path / f"a.{ending}"
    assert main(["read", "metaphor", str(REPORTED / "half-emoji-in-other-field.jsonl"), "--output", str(output)]) == 0
    assert read(output)["user"].item() == ("\ud83d" if ending == "jsonl" else r"\ud83d")


def test_a_list_of_names_with_no_such_column_gets_a_remedy_that_applies(file):
    with pytest.raises(UserError, match=r"'人名', 'type'; head the names `name`$"):
        read_names(file("a.csv", "人名,type\n廉頗,PER"))
