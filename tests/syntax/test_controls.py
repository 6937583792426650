from collections import Counter

import networkx as nx
import pytest
from hypothesis import given
from strategies import trees

from sagelib import Tree
from sagelib.errors import UserError
from sagelib.metaphor import PROBABILITIES
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.explain import Explainer
from sagelib.metaphor.presets import preset
from sagelib.metaphor.train import train
from sagelib.syntax.controls import CONTROLS, control
from sagelib.syntax.graph import to_graph

SIX = Tree("abcdef", list("abcdef"), [2, 0, 2, 2, 6, 2], list("uvwxyz"))


def heads(graph):
    return [arc.source for arc in graph.arcs]


def relations(graph):
    return [arc.relation for arc in graph.arcs]


@given(trees())
def test_each_control_changes_only_what_it_names(tree):
    real, n = to_graph(tree), len(tree.words)
    made = {kind: control(real, kind) for kind in CONTROLS}
    for graph in made.values():
        assert graph.nodes == real.nodes
        upward = [(edge.target, edge.source, edge.relation) for edge in graph.edges if edge.upward]
        assert upward == [arc[:3] for arc in graph.arcs]
    assert made["real"] == real
    assert (heads(made["chain"]), heads(made["self-loops"])) == (list(range(n)), list(range(1, n + 1)))
    assert nx.is_arborescence(nx.DiGraph([arc[:2] for arc in made["random"].arcs]))
    assert heads(made["random"]).count(0) == 1
    assert all(relations(made[kind]) == relations(real) for kind in ("random", "chain", "self-loops"))
    assert heads(made["shuffled-relations"]) == heads(real)
    assert Counter(relations(made["shuffled-relations"])) == Counter(relations(real))


@pytest.mark.parametrize("kind", CONTROLS[1:])
def test_a_control_differs_from_the_parse_and_is_the_same_each_time(kind):
    assert to_graph(SIX) != control(to_graph(SIX), kind) == control(to_graph(SIX), kind)


def test_a_model_keeps_its_control_and_never_reads_the_heads(sample, tmp_path):
    train(sample, preset("quick", epochs=1, trees="chain")).save(tmp_path)
    model, other = Detector.load(tmp_path), Tree(SIX.text, SIX.words, [0, 1, 1, 1, 1, 1], SIX.relations)
    assert model.predict(SIX)[PROBABILITIES].equals(model.predict(other)[PROBABILITIES])
    with pytest.raises(UserError, match="is a control"):
        Explainer(model, SIX)
