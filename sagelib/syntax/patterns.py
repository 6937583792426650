"""Named patterns for both label schemes. A parser builds one construction in several ways, so each is a list."""

from typing import Any

import networkx as nx

from sagelib.errors import UserError

LIKE = {"像", "好像", "就像", "像是", "好象"}
SORT = {"般", "一般"}


def _shape(*arcs: tuple[str, Any, str], **nodes: dict[str, Any]) -> nx.DiGraph:
    graph = nx.DiGraph()
    for head, relation, dependent in arcs:
        graph.add_edge(head, dependent, **({"relation": relation} if relation else {}))
    graph.add_nodes_from(nodes.items())
    return graph


_BE, _LIKE, _SORT, _DE = {"word": {"是", "就是"}}, {"word": LIKE}, {"word": SORT}, {"word": "的"}
_SORT_DE = {"word": "般的"}  # spaCy makes one word of the two
_NOUN, _N = {"tag": {"NOUN", "PROPN"}}, {"tag": {"n", "nh", "ni", "nl", "ns", "nz"}}

PATTERNS = {
    "verb with object": {
        "spacy": [_shape(("verb", "dobj", "object"), verb={"tag": "VERB"})],
        "ltp": [_shape(("verb", {"VOB", "FOB"}, "object"), verb={"tag": "v"})],
    },
    "verb with subject": {
        "spacy": [_shape(("verb", "nsubj", "subject"), verb={"tag": "VERB"})],
        "ltp": [_shape(("verb", "SBV", "subject"), verb={"tag": "v"})],
    },
    "A 是 B": {
        "spacy": [_shape(("B", "nsubj", "A"), ("B", "cop", "marker"), marker=_BE)],
        "ltp": [_shape(("marker", "SBV", "A"), ("marker", "VOB", "B"), marker=_BE)],
    },
    # 像 may be the verb ("laughter is like bells"), or a preposition under one ("it stuck like a fishbone").
    "A 像 B": {
        "spacy": [
            _shape(("marker", "nsubj", "A"), ("marker", "dobj", "B"), marker=_LIKE),
            _shape(("predicate", "nsubj", "A"), ("predicate", None, "B"), ("B", "case", "marker"), marker=_LIKE),
            _shape(("B", "nsubj", "A"), ("B", {"case", "cop", "advmod"}, "marker"), marker=_LIKE, B=_NOUN),
        ],
        "ltp": [
            _shape(("marker", "SBV", "A"), ("marker", {"VOB", "POB"}, "B"), marker=_LIKE),
            _shape(("predicate", "SBV", "A"), ("predicate", "ADV", "marker"), ("marker", "POB", "B"), marker=_LIKE),
        ],
    },
    "A 般的 B": {
        "spacy": [
            _shape(("B", None, "A"), ("A", {"case", "mark"}, "marker"), marker=_SORT_DE, B=_NOUN),
            _shape(("B", {"amod", "acl"}, "marker"), ("marker", None, "A"), marker=_SORT_DE, A=_NOUN),
        ],
        "ltp": [_shape(("B", "ATT", "A"), ("A", "RAD", "marker"), ("A", "RAD", "的"), marker=_SORT, 的=_DE)],
    },
    "A 的 B": {
        "spacy": [_shape(("B", None, "A"), ("A", {"case", "mark"}, "marker"), marker=_DE, A=_NOUN, B=_NOUN)],
        "ltp": [_shape(("B", "ATT", "A"), ("A", "RAD", "marker"), marker=_DE, A=_N, B=_N)],
    },
}


def named(name: str, scheme: str | None) -> list[nx.DiGraph]:
    if name not in PATTERNS:
        raise UserError(f"there is no pattern {name!r}; choose from {', '.join(PATTERNS)}")
    if scheme is None or scheme not in PATTERNS[name]:
        raise UserError("the named patterns are for spacy and ltp trees; for others, give the pattern as a graph")
    return PATTERNS[name][scheme]
