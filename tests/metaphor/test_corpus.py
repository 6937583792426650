import pytest
from folders import TESTS

from sagelib.errors import UserError
from sagelib.metaphor.corpus import read, with_trees
from sagelib.storage.files import read_text

INPUTS = TESTS / "inputs" / "metaphor"
CLEAN = [
    {"text": "时间是一条不回头的河。", "label": "noun"},
    {"text": "寒风啃着他的耳朵", "label": "verb"},
    {"text": "他长得像他的父亲。", "label": "literal"},
    {"text": "她说：“记忆, 是上了锁的抽屉。”", "label": "noun"},
    {"text": "R&D部门吞下了<全部>预算", "label": "verb"},
    {"text": "会议下午3点在二楼举行。", "label": "literal"},
]


def records(folder, name, content, encoding="utf-8"):
    (folder / name).write_bytes(content.encode(encoding))
    return read(folder / name).to_dict("records")


@pytest.mark.parametrize("name", ["clean.csv", *sorted(p.name for p in INPUTS.glob("same*"))])
def test_files_as_users_save_them(name):
    own = (
        ["序号", "备注"] if name.startswith(("same.x", "same.ods")) else []
    )  # a row number and a remark, which are carried along
    assert read(INPUTS / name).drop(columns=own).to_dict("records") == CLEAN


def test_plain_text_has_no_labels():
    assert read(INPUTS / "unlabelled.txt", sentences=False).to_dict("records") == [
        row | {"label": None} for row in CLEAN
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_file_of_one_short_sentence_is_decoded(tmp_path, sample, encoding):
    for text in sample["text"]:
        (tmp_path / "one.txt").write_bytes(f"{text}\r\n".encode(encoding))
        assert read_text(tmp_path / "one.txt") == f"{text}\n"


@pytest.mark.parametrize("text", ["联通", "好👍", "“……”！？", "𠮷野家", "寒风\u200b啃"])
def test_odd_text_in_utf8_is_not_taken_for_gbk(tmp_path, text):
    assert records(tmp_path, "a.txt", text) == [{"text": text, "label": None, "paragraph": 1, "offset": 0}]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_ccl_xml_with_a_bare_ampersand(tmp_path, encoding):
    content = (
        f'<?xml version="1.0" encoding="{encoding}"?><metaphors>'
        "<metaphor><ID>B1</ID><Sentence>R&D部门 &amp; &lt;预算</Sentence><Label>1</Label></metaphor>"
        "<metaphor><ID>007</ID><Sentence><![CDATA[问&答]]></Sentence></metaphor></metaphors>"
    )
    assert records(tmp_path, "a.xml", content, encoding) == [
        {"id": "B1", "text": "R&D部门 & <预算", "label": "verb"},
        {"id": "007", "text": "问&答", "label": None},
    ]


def test_full_width_headers_and_labels(tmp_path):
    assert records(tmp_path, "a.csv", "ｔｅｘｔ,Ｌａｂｅｌ\nＯＫ,２") == [{"text": "ＯＫ", "label": "noun"}]


def test_other_fields_are_kept(tmp_path):
    assert records(tmp_path, "a.jsonl", '{"text": " 好\\u2028的", "label": 2.0, "page": 3}') == [
        {"text": " 好\u2028的", "label": "noun", "page": 3}
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text\n好\n" + "长" * 511, "a.csv: row 3: .* 511 characters"),
        ("a.txt", "\n \n", "a.txt: holds no sentences"),
        ("a.jsonl", '{"text": "好"}\n{"text": ', "line 2: is not JSON"),
        ("a.jsonl", '{"text": "好"}\n["好"]', "line 2: needs an object"),
        ("a.jsonl", '["好"]', "record 1: needs an object"),
        ("a.jsonl", '{"label": 1}', "line 1: has no text"),
        ("a.jsonl", '{"text": 5}', "line 1: the text must be a string"),
        ("a.jsonl", '{"text": "好", "split": "vol"}', "'vol' is not a split"),
        ("a.jsonl", '{"text": "好", "tree": "(S 好)"}', "line 1: .*tree"),
        ("a.csv", "text,label\n,noun", "row 2: the text is blank"),
        ("a.csv", "text,label\n好,的,noun", "row 2: has more cells than the header"),
        ("a.csv", 'text,label\n好,1\n"好,1\n的,2', "row 3: a quotation mark"),
        ("a.csv", "text,句子\n好,的", "'text' and '句子' both give the text"),
        ("a.csv", "text,label\n好，noun", "row 2: has fewer cells than the header"),
        ("a.csv", "好,1", "no header row"),
        ("a.xml", "<a><b>\n</a>", "not well-formed.*line 2"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><a><b><text>&e;</text></b></a>', "DOCTYPE"),
        ("a.doc", "", "not read; save it as"),
        ("a.xls", "", "cannot be read as a workbook"),
        ("a.xlsx", "text\n好", "cannot be read as a workbook"),
        ("a.jsonl", '{"text": null}', "line 1: has no text"),
    ],
    ids=lambda value: value[:16],
)
def test_bad_input_names_the_place_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        records(tmp_path, name, content)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (INPUTS / "bad-empty.csv", "bad-empty.csv: holds no sentences"),
        (INPUTS / "bad-label-in-row-4.csv", "row-4.csv: row 4: 'simle' is not a label"),
        ("ccl2019", "neither a file nor a corpus"),
        ("sample:valid", "no split 'valid'"),
        ("ccl2018", "sagelib fetch ccl2018"),
    ],
)
def test_bad_sources(source, message):
    with pytest.raises(UserError, match=message):
        read(source)


def test_the_sample(sample):
    assert sample["label"].value_counts().to_dict() == {"literal": 100, "verb": 100, "noun": 100}
    assert sample["text"].is_unique
    assert sample["gloss"].str.len().min() > 10
    assert [len(read(f"sample:{split}")) for split in ("train", "dev", "test")] == [210, 30, 60]


def test_a_tree_given_wins_over_the_parsers(sample, tiny_ltp):
    mine = with_trees(sample[:1], f"ltp:{tiny_ltp}")["tree"][0]
    trees = with_trees(sample[:2].assign(tree=[mine, None]), "spacy")["tree"]
    assert (trees[0], trees[1].scheme) == (mine, "spacy")
    with pytest.raises(UserError, match="has the tree of"):
        with_trees(sample[:2].assign(tree=[mine, mine]))


@pytest.mark.full("ccl2018")
def test_ccl2018_reads_whole():
    train, test = read("ccl2018:train"), read("ccl2018:test")
    assert train["label"].value_counts().to_dict() == {"literal": 319, "verb": 2040, "noun": 2035}
    assert test["label"].value_counts().to_dict() == {"literal": 76, "verb": 517, "noun": 507}
    (text,) = train["text"][train["id"] == "B1221"]
    assert (text[:4], len(text)) == ("AT&T", 13)


@pytest.mark.full("csr")
def test_csr_reads_whole():
    counts = read("csr").groupby("split")["label"].agg(["size", "count"]).T.to_dict("list")
    assert counts == {"train": [3947 + 3315, 3315], "dev": [1027 + 786, 786], "test": [1275 + 987, 987]}


@pytest.mark.full("ccl2018", "csr")
def test_no_sample_sentence_is_a_corpus_sentence(sample):
    theirs = {text.strip("。 ") for name in ("ccl2018", "csr") for text in read(name)["text"]}
    assert not theirs & {text.strip("。") for text in sample["text"]}
