"""What a linguist gets: the marked page, the table of metaphors, and the widget."""

import re

import networkx as nx
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from pages import Page

from sagelib import parse
from sagelib.cli import main
from sagelib.export import own_columns, write_table
from sagelib.formats.page import click_for
from sagelib.mapping import report
from sagelib.mapping.corpus import read
from sagelib.mapping.finder import Finder
from sagelib.mapping.markers import marker_of
from sagelib.mapping.metaphors import Metaphor, Span
from sagelib.paths import bundled
from sagelib.syntax.tree import head_word, path_between
from sagelib.views.widgets import MetaphorFinder
from sagelib.views.widgets.marked_text import LONGEST

ESSAY = bundled("data") / "sample" / "essay.txt"


@given(st.text("风刀<>&\"' /script𠮷\n", min_size=1), st.data())
def test_the_page_holds_the_whole_text_as_text_however_the_marks_lie(text, data):
    ends = st.tuples(*[st.integers(0, len(text) - 1)] * 2).map(lambda pair: Span.at(text, *sorted(pair)))
    found = data.draw(st.lists(st.builds(Metaphor, ends, st.none() | ends, st.just("part"), st.just(1.0)), max_size=4))
    page = Page(report.to_html(pd.DataFrame({"text": [text], "predicted": [found]}), "<script>", 0))
    assert (page.text(), page.open, "script" in page.tags) == (text, [], False)
    for element, spans in {"mark": [m.source for m in found], "u": [m.target for m in found if m.target]}.items():
        assert page.text(element) == "".join(c for at, c in enumerate(text) if any(i <= at <= j for i, j, _ in spans))
    assert sorted(set(page.ids)) == sorted(page.ids)
    assert set(page.links) == {f"#{name}" for name in page.ids}


@pytest.mark.parametrize(
    ("text", "marker"),
    [
        ("她的笑声像一串铃铛。", "像"),
        ("那句话像鱼刺一样卡在我心里。", "像…一样"),
        ("孩子们像一群麻雀似的冲出教室。", "像…似的"),
        ("他的目光如刀。", "如"),
        ("她有一副砂纸般的嗓子。", "般"),
        ("时间是一条不回头的河。", "是"),
        ("手机变成了他的第三只手。", "变成"),
        ("债务的雪球越滚越大。", ""),
        ("寒风啃着他的耳朵。", ""),
    ],
)
def test_the_marker_of_a_metaphor(text, marker):
    assert marker_of(text, read("sample").set_index("text")["metaphors"][text][0]) == marker


def test_a_marker_is_given_as_written_and_only_from_the_sources_clause():
    knife = Metaphor(Span(3, 3, "刀"), None, "source")
    assert [marker_of(text, knife) for text in ("風猶如刀", "好像，刀", "你如果刀", "风的小刀，一般")] == [
        "猶如",
        "",
        "",
        "",
    ]


@given(strategies.trees(), st.data())
def test_a_path_is_networkxs_and_a_head_word_is_nearest_to_the_root(tree, data):
    graph, word = tree.to_networkx().to_undirected(), st.integers(1, len(tree.words))
    first, last = sorted(data.draw(st.tuples(word, word)))
    assert path_between(tree, first, last) == nx.shortest_path(graph, first, last)
    depth, head = nx.shortest_path_length(graph, 0), head_word(tree, tree.spans[first - 1][0], tree.spans[last - 1][0])
    assert (first <= head <= last, depth[head]) == (True, min(depth[n] for n in range(first, last + 1)))


def test_the_table_has_a_row_for_each_metaphor_and_reads_back(tmp_path):
    rows = read("sample")[99:]
    table = report.mentions(rows, "spacy", "metaphors")
    assert table.set_index("id").loc["s201"].iloc[:9].to_dict() == {
        **{"paragraph": 102, "offset": 0, "sentence": "她的笑声像一串铃铛。", "source": "铃铛", "target": "她的笑声"},
        **{"kind": "source", "score": None, "marker": "像", "path": "笑声 ←nsubj─ 像 ─dobj→ 铃铛"},
    }
    write_table(table, tmp_path / "a.xlsx")
    assert list(read(tmp_path / "a.xlsx")["metaphors"]) == list(rows["metaphors"][1:])


def test_with_no_parser_the_table_lacks_only_its_paths(caplog):
    table = report.mentions(read(ESSAY.with_suffix(".jsonl")), "spacy", "metaphors")
    assert (len(table), table["path"].count(), table["marker"][0]) == (12, 0, "像")
    assert "paths are left empty" in caplog.text


def test_the_commands_write_a_page_and_a_table(saved_finder, tmp_path):
    def predict(name, *flags):
        return main(["predict", str(saved_finder), str(ESSAY), "--sentences", "--output", str(tmp_path / name), *flags])

    assert predict("a.html", "--threshold=-6") == predict("a.csv", "--rows", "mentions", "--threshold", "-6") == 0
    html, table = (tmp_path / "a.html").read_text("utf-8"), own_columns(tmp_path / "a.csv")
    assert Page(html).text() == ESSAY.read_text("utf-8").replace("\n", "")
    assert re.findall(r'data-number="(\d+)"', html) == list("1234567")
    assert f"Metaphors: {len(table):,}," in html
    assert predict("none.xlsx", "--rows", "mentions", "--threshold", "99") == 0
    assert list(pd.read_excel(tmp_path / "none.xlsx", engine="openpyxl")) == list(table)
    assert predict("b.html", "--rows", "mentions") == 1


@pytest.mark.parametrize(
    ("flags", "said"), [("--threshold 1", "has no --threshold"), ("--rows mentions", "of mentions")]
)
def test_sage_refuses_what_it_cannot_give(flags, said, saved, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["predict", str(saved), "sample", *flags.split()]) == 1
    assert said in capsys.readouterr().err


def test_the_widget_shows_what_predict_gives(saved_finder):
    model, text = Finder.load(saved_finder), "她的笑声像一串铃铛。寒风啃着他的耳朵。"
    widget = MetaphorFinder(model, text, "spacy")
    counts = []
    for threshold in (widget.threshold.min, widget.threshold.max):
        widget.threshold.value = threshold
        assert widget.rows.drop(columns="corrected").equals(
            model.predict(widget.rows[["text", "metaphors", "paragraph", "offset"]], threshold)
        )
        counts.append(len(report.listed(widget.rows)))
    assert counts[0] > counts[1]
    widget.threshold.value = widget.threshold.min
    assert Page(widget.text.html).text() == text
    widget.select(*click_for(1, widget.rows["predicted"][1][0]).split())
    assert parse("寒风啃着他的耳朵。", "spacy").text in widget.tree.html
    for mistake, message in [(" ", "Paste a text"), ("风。" * LONGEST, "sagelib.read")]:
        widget.load(mistake)
        assert message in widget.status.html
        assert Page(widget.text.html).text() == text
