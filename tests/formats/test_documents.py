"""Running text: its paragraphs, its sentences, and where each one stood."""

import json
import zipfile

import docx
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st

from sagelib import Tree
from sagelib.cli import main
from sagelib.cli.arguments import make_parser
from sagelib.errors import UserError
from sagelib.export import own_columns, write_table
from sagelib.formats.sentences import cut
from sagelib.formats.text import MAX_CHARACTERS, is_blank
from sagelib.mapping import corpus as mapping
from sagelib.metaphor import corpus as metaphor
from sagelib.ner import corpus as ner
from sagelib.paths import bundled
from sagelib.syntax.conllu import to_conllu

each_task = pytest.mark.parametrize("task", [metaphor, ner, mapping], ids=lambda task: task.READER.task)
ESSAY = bundled("data") / "sample" / "essay.txt"
PLACES = [("渡口", 1, 0), ("天亮了。", 2, 0), ("他问：“走吗？”", 2, 4), ("船费是0.5元。", 2, 12), ("我們走了。", 3, 0)]


def places(corpus):
    return list(corpus[["text", "paragraph", "offset"]].itertuples(index=False, name=None))


def saved_as(path, content, encoding="utf-8"):
    path.write_bytes(content.encode(encoding))
    return path


@pytest.mark.parametrize(
    "marked",
    [
        "天亮了。|走吧！|真的吗？！|好",
        "他说：“走吧。”|我们就走了。",
        "他說：「她問：『走嗎？』」|沒有人答。",
        "他说：“天黑了。|走吧。”|“好。”|她说。",
        '他说:"走吧!"|"好."|她点头!',
        "他喊着“救命！”跑了出去。|没有人理。",
        "“走吧！”，他说。",
        "价格涨了3.5元。|圆周率约为3．14。",
        "我来了.|他走了.|约翰.A来了",
        "约翰．史密斯来了。",
        "一.引言",
        "他走远了……|天黑了。",
        "他走远了...|天黑了。。。|灯亮了",
        "我……我不知道。",
        "他说：“这个……不太好吧……”|她没有回答。",
        "有桃、梨……等水果。",
        "……好吧。",
        "他读了《怎么办？》这本书。|很好。",
        "他（真的吗？）来了。|（这是后话。）|天亮了。",
        "见https://example.org/a?b=1。|好。",
        "**很好。**|第二句。|**第三句**。",
        "　　天亮了。 　|走吧。 ",
        "标题\n|正文。\n\n|又一段。",
        "Is it 3.5? |It's late! |He's here.",
        "完了。——”",
        "雨停了．|山像洗过一样．|他数到二十．|船来了。",
        "马克．吐温写过河，唐．李白也写过。",
        '她说：“来了？"|没有人答。|他说："走吧。”|"好。"|她点头。',
        '“他写了"好"字。”|"是吗？"|她问。',
        "王至臨淄。〔三〕|明年，還。[12]|又明年，卒。",
        "王至臨淄①。|明年，還。②|又明年，卒。",
        "理由有二。|①路远。|②天黑。",
        "〔一〕臨淄，齊都。|〔二〕還，歸也。",
        "王至。|〈注曰：齊王也。〉|明年，還。",
        "王〈齊王也。〉至臨淄。",
        "他問︓﹁走嗎︖﹂|天亮了︒|船來了︕",
    ],
)
def test_a_paragraph_is_cut_at_the_bars(marked):
    assert [text for _, text in cut(marked.replace("|", ""))] == marked.split("|")


@given(st.lists(strategies.texts | st.sampled_from([*'。？…“”「」《》."*，', "啊" * 300]), min_size=1).map("".join))
def test_no_character_is_lost_and_no_sentence_is_too_long_or_blank(text):
    sentences = cut(text)
    assert "".join(sentence for _, sentence in sentences) == text
    assert all(text.startswith(sentence, offset) for offset, sentence in sentences)
    assert all(len(sentence) <= MAX_CHARACTERS and not is_blank(sentence) for _, sentence in sentences)


def test_a_long_sentence_is_cut_after_a_clause_or_else_at_the_limit():
    assert [len(text) for _, text in cut(("风" * 99 + "，") * 12)] == [500, 500, 200]
    assert [len(text) for _, text in cut("风" * 1100)] == [510, 510, 80]
    assert [len(text) for _, text in cut("风" * 600, [(500, 520)])] == [500, 100]


@each_task
@pytest.mark.parametrize("kind", ["txt", "gbk", "wrapped", "md", "docx", "csv", "xlsx"])
def test_every_kind_of_file_gives_the_same_sentences(task, kind, tmp_path):
    paragraphs, layout = ["渡口", "天亮了。他问：“走吗？”船费是0.5元。", "我們走了。"], {}
    broken = "渡口\n\n天亮了。他问：“走\n吗？”船费是0.5\n元。\n\n\n我們走了。\n"
    path = tmp_path / f"a.{kind if kind in ('md', 'docx', 'csv', 'xlsx') else 'txt'}"
    if kind in ("txt", "gbk"):
        saved_as(path, "\r\n\r\n".join(paragraphs), "gb18030" if kind == "gbk" else "utf-8-sig")
    elif kind in ("wrapped", "md"):
        path, layout = saved_as(path, broken), {"wrapped": kind == "wrapped"}
    elif kind == "docx":
        document = docx.Document()
        document.add_heading(paragraphs[0])
        document.add_paragraph()
        document.add_paragraph(paragraphs[1][:6]).add_run(paragraphs[1][6:]).bold = True
        document.add_table(1, 2).cell(0, 0).merge(document.tables[0].cell(0, 1)).text = paragraphs[2]
        document.save(path)
    else:
        write_table(pd.DataFrame({"句子": paragraphs}), path)
    assert places(task.read(path, sentences=True, **layout)) == PLACES


def test_the_bundled_essay_is_cut_as_its_labels_are():
    sentences = mapping.read(ESSAY, sentences=True)
    assert list(sentences["text"]) == list(mapping.read(ESSAY.with_suffix(".jsonl"))["text"])
    assert places(mapping.READER.read_text(ESSAY.read_text("utf-8").replace("\n", "\r\n"), False)) == places(sentences)


def test_markdown_keeps_its_blocks_apart(tmp_path):
    content = "# 渡口\n天亮\n了\n- 一\n- 二\n  三\n\n> 引\n> 文\n\nold\nriver\n\n| a |\n|---|\n| b |\n"
    expected = ["# 渡口", "天亮了", "- 一", "- 二三", "> 引文", "old river", "| a |", "|---|", "| b |"]
    assert list(mapping.read(saved_as(tmp_path / "a.md", content))["text"]) == expected


def test_an_indent_starts_a_hard_wrapped_paragraph(tmp_path):
    path = saved_as(tmp_path / "a.txt", "　　天亮\n了。\n　　走\n吧。")
    assert list(mapping.read(path, wrapped=True)["text"]) == ["　　天亮了。", "　　走吧。"]


@pytest.mark.parametrize("kind", ["txt", "docx", "html"])
def test_lines_that_each_came_as_a_paragraph_are_joined(kind, tmp_path):
    lines = [
        "渡口",
        "船从对岸慢慢地划过来，水面",
        "上浮着一层白雾。等船的人都",
        "不说话。",
        "　　太阳升起来的时候，雾就",
        "散了。",
    ]
    path = saved_as(tmp_path / f"a.{kind}", ("<br>" if kind == "html" else "\r\n\r\n").join(lines))
    if kind == "docx":
        document = docx.Document()
        list(map(document.add_paragraph, lines))
        document.save(path)
    found = mapping.read(path, wrapped=True, sentences=False)["text"]
    assert list(found) == [lines[0], "".join(lines[1:4]), "".join(lines[4:])]


def test_whole_paragraphs_stay_apart_though_they_are_said_to_be_wrapped(tmp_path):
    assert (
        places(mapping.read(saved_as(tmp_path / "a.txt", "天亮了。\n\n走吧走。\n\n船来了。"), wrapped=True))[2][1] == 3
    )


def test_the_lines_of_a_cell_are_joined_unless_spans_would_move(tmp_path):
    record = {"text": "天亮\r\n了。\n\n走吧。"}
    path = saved_as(tmp_path / "a.jsonl", json.dumps(record))
    assert list(ner.read(path, wrapped=True, sentences=True)["text"]) == ["天亮了。\n", "走吧。"]
    with pytest.raises(UserError, match="would move"):
        ner.read(saved_as(path, json.dumps(record | {"label": [[8, 9, "X"]]})), wrapped=True)


def test_every_command_that_takes_a_source_takes_wrapped_lines():
    for command in ("read ner", "parse", "search Q", "predict M", "evaluate M", "train ner --out D"):
        assert make_parser().parse_args([*command.split(), "a.txt", "--wrapped"]).wrapped


@pytest.mark.parametrize("numbers", [(1, 2, 3), ("1.9", "1.10", "2.1"), ("5.", "10.", "15.")])
def test_the_numbers_of_lines_are_no_part_of_the_text(numbers, tmp_path):
    content = "渡口\n" + "".join(f"{number}\t天亮了。\n" for number in numbers)
    assert list(ner.read(saved_as(tmp_path / "a.txt", content))["text"]) == ["渡口", *["天亮了。"] * 3]


@pytest.mark.parametrize("content", ["no\tline\n1\t风\n2\t雨\n3\t雪", "1\t风\n2\t雨\n1\t雪\n2\t霜"])
def test_ids_under_a_header_and_labels_are_no_line_numbers(content, tmp_path):
    with pytest.raises(UserError, match="is a table"):
        ner.read(saved_as(tmp_path / "a.txt", content))


def test_what_is_no_word_document_is_refused_by_name(tmp_path):
    write_table(pd.DataFrame({"text": ["风"]}), tmp_path / "book.xlsx")
    with zipfile.ZipFile(tmp_path / "other.docx", "w") as archive:
        archive.writestr("a.txt", "风")
    renamed = (tmp_path / "book.xlsx").rename(tmp_path / "book.docx")
    for path in (saved_as(tmp_path / "text.docx", "风"), tmp_path / "other.docx", renamed):
        with pytest.raises(UserError, match="cannot be read as a Word document"):
            mapping.read(path)


@each_task
def test_warnings_name_the_flag_that_is_needed(task, tmp_path, caplog):
    task.read(saved_as(tmp_path / "a.txt", "天亮了。\n他问：“走吗？”\n"))
    task.read(ESSAY, sentences=True)
    assert caplog.messages == []
    text = "".join(ESSAY.read_text("utf-8").split())
    saved_as(tmp_path / "a.txt", "\n".join(text[start : start + 35] for start in range(0, len(text), 35)))
    task.read(tmp_path / "a.txt", sentences=True)
    assert "--wrapped" in caplog.text


@pytest.mark.parametrize("task", [metaphor, mapping])
def test_a_document_is_cut_by_default_and_a_long_paragraph_is_refused_only_if_it_is_not(task, tmp_path):
    path = saved_as(tmp_path / "a.txt", "好\n" + "天亮了。" * 200)
    with pytest.raises(UserError, match=r"line 2: .*800 characters.*--sentences"):
        task.read(path, sentences=False)
    assert len(task.read(path)) == 201


def test_labels_follow_their_sentences(tmp_path):
    def read(task, **record):
        path = saved_as(tmp_path / "a.jsonl", json.dumps({"text": "天亮了。月亮出来了。像镰刀。", **record}))
        return task.read(path, sentences=True)

    entities = read(ner, entities=[{"start_idx": 4, "end_idx": 5, "type": "X"}])["entities"]
    assert list(entities) == [[], [(0, 1, "X", "月亮")], []]
    rows = read(mapping, metaphors=[{"source": "镰刀", "target": "月亮"}])
    assert list(rows["text"]) == ["天亮了。", "月亮出来了。像镰刀。"]
    assert list(rows["metaphors"]) == [[], [((7, 8, "镰刀"), (0, 1, "月亮"), "source", None)]]
    rows = read(metaphor, label="noun", paragraph="mine")
    assert rows.iloc[2].to_dict() == {
        **{"text": "像镰刀。", "label": None, "paragraph_label": "noun"},
        **{"paragraph": 1, "offset": 10, "paragraph (2)": "mine"},
    }


@each_task
def test_a_text_that_has_a_tree_is_not_cut(task, tmp_path):
    tree = Tree("走。好。", ["走。", "好。"], [0, 1], ["ROOT", "conj"])
    (tmp_path / "a.conllu").write_text(to_conllu(tree), "utf-8")
    assert places(task.read(tmp_path / "a.conllu", sentences=True)) == [(tree.text, 1, 0)]


@pytest.mark.parametrize("task", [ner, mapping])
def test_a_users_own_column_named_tree_does_not_stop_the_cut(task, tmp_path):
    (tmp_path / "a.csv").write_text("text,tree\n走。好。,柳\n", "utf-8")
    assert places(task.read(tmp_path / "a.csv", sentences=True)) == [("走。", 1, 0), ("好。", 1, 2)]


def test_the_commands_say_where_each_result_stood(saved, tiny_spacy, tmp_path, capsys):
    source, output = tmp_path / "a.xlsx", tmp_path / "b.xlsx"
    write_table(pd.DataFrame({"作者": ["甲"], "句子": ["寒风啃着他的耳朵。火苗舔着锅底。"]}), source)
    assert main(["predict", str(saved), str(source), "--sentences", "--output", str(output)]) == 0
    assert own_columns(output).iloc[1, :4].to_dict() == {
        "作者": "甲",
        "句子": "火苗舔着锅底。",
        "paragraph": 1,
        "offset": 9,
    }
    assert main(["parse", str(source), "--sentences", "--parser", f"spacy:{tiny_spacy}"]) == 0
    assert "# paragraph = 1\n# offset = 9\n# text = 火苗舔着锅底。" in capsys.readouterr().out
