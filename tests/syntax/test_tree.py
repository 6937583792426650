import dataclasses
import subprocess
import sys
from xml.etree import ElementTree

import networkx as nx
import pytest
from folders import TESTS
from hypothesis import given
from hypothesis import strategies as st
from strategies import trees

from sagelib import Tree, read_conllu
from sagelib.errors import UserError
from sagelib.syntax.conllu import to_conllu
from sagelib.syntax.graph import to_graph

INPUTS = TESTS / "inputs" / "trees"
WIND = Tree(" 寒风 啃耳朵", ["寒风", "啃", "耳朵"], [2, 0, 2], ["nsubj", "ROOT", "dobj"])


def test_a_tree_is_an_immutable_value_with_offsets():
    assert WIND.spans == ((1, 3), (4, 5), (5, 7))
    assert len({WIND, dataclasses.replace(WIND)}) == 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        WIND.heads = (0, 1, 1)


@given(st.lists(st.integers(0, 4), min_size=4, max_size=4))
def test_heads_are_accepted_exactly_when_networkx_calls_them_a_tree(heads):
    graph = nx.DiGraph([(head, word) for word, head in enumerate(heads, 1)])
    if heads.count(0) == 1 and nx.is_arborescence(graph):
        assert Tree("abcd", "abcd", heads, "rrrr").heads == tuple(heads)
    else:
        with pytest.raises(UserError, match=r"root|cycle"):
            Tree("abcd", "abcd", heads, "rrrr")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"heads": [2, 0, 4]}, "word 3 has head 4"),
        ({"heads": [2, 0]}, "3 words but 2 heads"),
        ({"text": "寒风啃耳朵。"}, "in no word"),
        ({"text": "寒风咬耳朵"}, "word 2 is '啃'"),
    ],
)
def test_an_impossible_tree_is_refused(change, message):
    with pytest.raises(UserError, match=message):
        dataclasses.replace(WIND, **change)


@given(trees())
def test_networkx_gets_a_tree_from_head_to_dependent(tree):
    graph = tree.to_networkx()
    assert nx.is_arborescence(graph)
    assert [next(graph.predecessors(word)) for word in range(1, len(graph))] == list(tree.heads)
    assert [graph.nodes[word]["word"] for word in range(1, len(graph))] == list(tree.words)


def test_the_models_graph_has_root_and_two_edges_for_each_arc():
    graph = to_graph(WIND)
    assert graph.nodes == ("<root>", "寒风", "啃", "耳朵")
    down = {(2, 1, "nsubj", False), (0, 2, "ROOT", False), (2, 3, "dobj", False)}
    assert set(graph.edges) == down | {(target, source, relation, True) for source, target, relation, _ in down}


@given(trees())
def test_any_tree_survives_conllu(tmp_path, tree):
    (tmp_path / "t.conllu").write_text(to_conllu(tree) + to_conllu(WIND), "utf-8")
    assert read_conllu(tmp_path / "t.conllu") == [tree, WIND]


def test_conllu_as_users_save_it():
    (tree,) = read_conllu(INPUTS / "clean.conllu")
    assert (tree.words, tree.heads, tree.scheme) == (("寒风", "啃", "着", "<b>耳朵&"), (2, 0, 2, 2), None)
    assert read_conllu(INPUTS / "same-multiword-and-empty-node.conllu") == [tree]
    with pytest.raises(UserError, match=r"bad-cycle.conllu: sentence at line 1: .*cycle: word 3 -> 4 -> 3"):
        read_conllu(INPUTS / "bad-cycle.conllu")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no sentences"),
        ("# c\n1 好 _ _ _ _ 0 root _ _", "line 2: .*10 columns"),
        ("1\t好\t_\t_\t_\t_\t_\troot\t_\t_", "no head"),
        ("1\t好\t_\t_\t_\t_\tx\troot\t_\t_", "line 1: .*head"),
        ("1\t好\t_\t_\t_\t_\t0\troot\t_\t_\n" * 2, "blank line ends a tree"),
    ],
)
def test_bad_conllu_names_the_place_and_the_cause(tmp_path, content, message):
    (tmp_path / "t.conllu").write_text(content, "utf-8")
    with pytest.raises(UserError, match=message):
        read_conllu(tmp_path / "t.conllu")


@given(trees())
def test_any_tree_draws_as_svg_in_which_text_stays_text(tree):
    svg = ElementTree.fromstring(tree.to_svg())
    assert {element.tag.split("}")[1] for element in svg.iter()} == {"svg", "g", "title", "rect", "path", "text"}
    shown = [element.text for element in svg.findall(".//{*}text")]
    assert {word for word in (*tree.words, *tree.relations) if word.isprintable()} <= set(shown)
    for element in svg.findall(".//{*}text"):
        assert 0 < float(element.get("x")) < float(svg.get("width"))
        assert 12 <= float(element.get("y")) < float(svg.get("height"))


def test_looking_at_a_tree_imports_no_torch_and_no_matplotlib():
    code = (
        "import sys, sagelib; tree = sagelib.read_conllu(sys.argv[1])[0]; tree.to_svg(); tree.to_networkx();"
        "print(sorted({'torch', 'matplotlib', 'spacy'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, INPUTS / "clean.conllu"]).strip() == b"[]"
