"""From a chapter's marks to its people, offices, dates and network, and the table in which a user corrects them."""

import networkx as nx
import openpyxl
import pandas as pd
import pytest
from brackets import chapter

import sagelib
from sagelib.errors import UserError
from sagelib.export import own_columns, write_table
from sagelib.ner.entities import Predicted
from sagelib.ner.history import find_dates, find_offices, find_people, index_of, network

STORY = chapter("[藺相如P]見[[趙L]王P]。", "[相如P]謝[廉君P]。", "[[趙L]王P]召[廉頗P]。")


def persons(rows, table=None):
    return " ".join(find_people(rows, table)["person"])


def typed(path, name, **cells):
    """Type over a name's row, as in Excel."""
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.rows
    (row,) = (row for row in rows if row[1].value == name)
    for column, value in cells.items():
        row[[cell.value for cell in header].index(column)].value = value
    book.save(path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[藺相如P]至。[相如P]笑。", "藺相如 藺相如"),
        ("[相如P]笑。", "相如"),
        ("[趙勝P]至。[勝P]笑。去。去。去。[陳勝P]至。[勝P]怒。", "趙勝 趙勝 陳勝 陳勝"),
        ("[趙勝P]見[陳勝P]。[勝P]笑。", "趙勝 陳勝 勝"),
        ("[趙勝P]至。" + "去。" * 40 + "[勝P]笑。", "趙勝 勝"),
        ("[藺相如P]至。" + "去。" * 40 + "[相如P]笑。", "藺相如 藺相如"),
        ("[[太子O][丹P]P]至。[[丹P]三年T]。", "太子丹 太子丹"),
        ("[周市P]至。去。去。去。立[田儋P]子[市P]。[市P]走。", "周市 田儋 市 市"),
        ("[[趙L]惠文王P]至。[惠文王P]笑。[[趙L]王P]怒。", "趙惠文王 趙惠文王 趙王"),
        ("[孝文P]至。[文P]笑。[孔子P]問[子P]。", "孝文 文 孔子 子"),
        ("[廉頗P]至。[廉[將軍O]P]笑。", "廉頗 廉頗"),
        ("[竇嬰P]至。[竇[太后O]P]笑。", "竇嬰 竇太后"),
        ("[陳勝P]者，[吳廣P]之友也，字[涉P]。[陳涉P]笑。", "陳勝 吳廣 陳勝 陳勝"),
        ("[張良P]善[范睢P]，字[叔P]。", "張良 范睢 范睢"),
        ("[张良P]，韩人也。字曰[子房P]。[子房P]笑。", "张良 张良 张良"),
    ],
)
def test_a_name_is_joined_only_where_the_text_makes_it_plain(text, expected):
    assert persons(chapter(text)) == expected


@pytest.mark.parametrize(("scores", "expected"), [((6, 5), "章平 章平"), ((6, 3), "章平 平"), ((3, 5), "章平 平")])
def test_a_mark_that_the_model_doubts_is_left_apart(scores, expected):
    rows = chapter("[章平P]至，[平P]笑。")
    rows["predicted"] = pd.Series([Predicted.of(dict(zip(rows["predicted"][0], scores, strict=True)))], dtype=object)
    assert persons(rows) == expected


def test_no_join_crosses_chapters_and_a_name_that_many_bear_is_another_person_in_each():
    rows = pd.concat([STORY, chapter("[相如P]見[[趙L]王P]及[廉頗P]。", name="乙")])
    index = index_of(find_people(rows)).set_index("person")
    assert set(index.index) == {"藺相如", "相如", "趙王 (甲)", "趙王 (乙)", "廉頗", "廉君"}
    assert list(index.loc["藺相如"]) == ["藺相如 相如", 2, 1, "甲: 1 2"]
    assert list(index.loc["廉頗"]) == ["廉頗", 2, 2, "甲: 3; 乙: 4"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[趙L]王P]拜[藺相如P]為[上卿O]。", "藺相如 上卿"),
        ("[藺相如P]至。以[相如P]为[趙L][相O]。", "藺相如 相"),
        ("[廉頗P]伐[齊L]，拜為[上卿O]、[將軍O]。", "廉頗 上卿, 廉頗 將軍"),
        ("[李廣P]有功。遷[[上郡L][太守O]O]。", "李廣 上郡太守"),
        ("[[趙L]王P]欲以[趙括P]為[將O]。", ""),
        ("[[趙L]王P]以為[將O]。", ""),
        ("[李廣P]死，以其子為[郎O]。", ""),
        ("[衛青P]貴，姊為[皇后O]。", ""),
        ("召[李廣P]代[石建P]為[郎中令O]。", ""),
        ("[李廣P]見[衛青P]，為[郎O]。", ""),
        ("[藺相如P]為[宦者令O][繆賢P]客。", ""),
    ],
)
def test_an_office_goes_to_whoever_is_said_to_get_it(text, expected):
    offices = find_offices(rows := chapter(text), find_people(rows))
    assert ", ".join(offices["person"] + " " + offices["office"]) == expected
    assert all(row.sentence[row.start_idx :].startswith(row.office) for row in offices.itertuples())


def test_dates_are_whole_and_in_the_order_of_the_text():
    dates = find_dates(chapter("[[[趙L]惠文王P]十六年T]，伐[齊L]。", "[[元鼎T]二年T]，旱。[明年T]，雨。"))
    assert list(dates["date"]) == ["趙惠文王十六年", "元鼎二年", "明年"]
    assert dates["sentence"][2] == "明年，雨。"


def test_an_edge_keeps_its_sentences_as_text_in_gexf(tmp_path):
    graph = network(find_people(chapter("[藺相如P]見[廉頗P]<&>。[廉頗P]去。", "[廉頗P]謝[相如P]，[相如P]笑。")))
    sagelib.write(graph, tmp_path / "a.gexf")
    saved = nx.read_gexf(tmp_path / "a.gexf")
    ((_, _, edge),) = saved.edges(data=True)
    assert (edge["weight"], edge["sentences"]) == (2, "甲, 1: 藺相如見廉頗<&>。\n甲, 2: 廉頗謝相如，相如笑。")
    assert dict(saved.nodes(data="mentions")) == {"藺相如": 3, "廉頗": 3}
    with pytest.raises(UserError, match=r"use \.gexf"):
        sagelib.write(graph, tmp_path / "a.xlsx")


def test_a_text_with_no_marks_gives_empty_tables_and_rows_with_no_predictions_a_message(tmp_path):
    for _ in range(2):
        people = find_people(rows := chapter("天雨。"), tmp_path / "people.xlsx")
    assert (
        list(map(len, [people, index_of(people), find_offices(rows, people), find_dates(rows), network(people)]))
        == [0] * 5
    )
    with pytest.raises(UserError, match="`predict`"):
        find_people(rows.drop(columns="predicted"))


def test_what_is_typed_in_the_table_is_followed_and_outlasts_other_marks_and_other_chapters(tmp_path):
    table = tmp_path / "people.xlsx"
    assert persons(STORY, table) == "藺相如 趙王 藺相如 廉君 趙王 廉頗"
    typed(table, "廉君", person=" 廉頗")
    typed(table, "藺相如", person="=Lin")
    saved, expected = table.read_bytes(), "=Lin 趙王 =Lin 廉頗 趙王 廉頗"
    assert (persons(STORY, table), table.read_bytes()) == (expected, saved)
    assert persons(chapter("[廉君P]至。", name="乙"), table) == "廉君"
    assert persons(STORY[:1], table) == "=Lin 趙王"
    assert persons(STORY, table) == expected
    typed(table, "相如", person=None)
    assert persons(STORY, table).split()[2] == "相如"


@pytest.mark.parametrize("ending", ["xlsx", "csv"])
def test_the_narrowest_row_wins_and_the_users_own_columns_stay(tmp_path, ending):
    rows = [["", "趙王", "惠文王", "", "見世家"], ["甲", "趙王", "孝成王", 3, ""]]
    write_table(
        pd.DataFrame(rows, columns=["Chapter", "Name ", "person", "paragraphs", "note"]),
        table := tmp_path / f"a.{ending}",
    )
    for _ in range(2):
        assert persons(STORY, table).split()[1::3] == ["惠文王", "孝成王"]
    kept = own_columns(table, text_column="name")
    assert (kept["note"][0], set(kept["name"])) == ("見世家", {"趙王", "藺相如", "相如", "廉君", "廉頗"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,person,paragraphs\n趙王,甲,1\n趙王,乙,1", "趙王 in paragraph 1 is both 乙 and 甲"),
        ("name,person,paragraphs\n趙王,甲,1-3", "row 2: 1-3 is a range or a date"),
        ("name,person\n,甲", "row 2: has no name"),
        ("name,type\n廉頗,PER", "needs the columns name and person"),
        ("text,label\n天雨。,literal", "needs the columns name and person"),
    ],
)
def test_a_table_that_is_unclear_is_refused_and_left_as_it_is(tmp_path, content, message):
    (table := tmp_path / "people.csv").write_text(content, "utf-8")
    with pytest.raises(UserError, match=message):
        find_people(STORY, table)
    assert table.read_text("utf-8") == content


def test_a_correction_made_on_one_file_holds_when_its_folder_is_read(tmp_path):
    def read(source):
        rows = sagelib.read(source)
        return rows.assign(predicted=[STORY["predicted"][1]] * len(rows))

    (folder := tmp_path / "book").mkdir()
    for name in ("one", "two"):
        (folder / f"{name}.txt").write_text(STORY["text"][1], "utf-8")
    persons(read(folder / "one.txt"), table := tmp_path / "people.xlsx")
    typed(table, "廉君", person="廉頗")
    assert persons(read(folder), table) == "相如 廉頗 相如 廉君"
