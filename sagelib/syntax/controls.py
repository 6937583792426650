"""Graphs that differ from a parse's in one way. If a model does as well on one, it was not using that part of it."""

import random

from sagelib.syntax.graph import Edge, Graph

CONTROLS = ("real", "random", "chain", "self-loops", "shuffled-relations")


def control(graph: Graph, kind: str) -> Graph:
    """`shuffled-relations` keeps the shape. The others change the shape, and leave each word its relation.

    Chance is seeded by the words, so a sentence has the same graph in every epoch and run, as it does with a parser.
    """
    if kind == "real":
        return graph
    words, chance = range(1, len(graph.nodes)), random.Random(" ".join(graph.nodes))
    heads, relations = [arc.source for arc in graph.arcs], [arc.relation for arc in graph.arcs]
    if kind == "random":  # the words come in a random order, and each hangs from any that came before
        order = chance.sample(words, len(words))
        for place, word in enumerate(order):
            heads[word - 1] = chance.choice(order[:place] or [0])
    elif kind == "chain":
        heads = [word - 1 for word in words]
    elif kind == "self-loops":
        heads = list(words)
    else:
        chance.shuffle(relations)
    arcs = [Edge(*arc, upward=False) for arc in zip(heads, words, relations, strict=True)]
    return Graph(graph.nodes, (*arcs, *(Edge(arc.target, arc.source, arc.relation, upward=True) for arc in arcs)))
