"""Who is named with whom."""

from itertools import combinations

import networkx as nx
import pandas as pd

from sagelib.ner.history.chapters import SENTENCE


def network(people: pd.DataFrame) -> nx.Graph:
    """Return a graph that joins two people of `find_people` if one sentence names both.

    A node has its number of `mentions`. An edge has its `sentences`, each on a line after its chapter and paragraph,
    and their number as its `weight`.
    """
    graph, mentions = nx.Graph(), people["person"].value_counts()
    for (chapter, paragraph, _, sentence), persons in people.groupby(SENTENCE, sort=False, dropna=False)["person"]:
        for pair in combinations(sorted(set(persons)), 2):
            edge = graph.get_edge_data(*pair, {"weight": 0, "sentences": ""})
            sentences = f"{edge['sentences']}\n{chapter}, {paragraph}: {sentence}".lstrip()
            graph.add_edge(*pair, weight=edge["weight"] + 1, sentences=sentences)
    nx.set_node_attributes(graph, mentions.to_dict(), "mentions")
    return graph
