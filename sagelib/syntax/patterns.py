"""Named patterns for both label schemes. A parser builds one construction in several ways, so each is a list."""

from typing import Any

import networkx as nx

from sagelib.errors import UserError

LIKE = {"像", "好像", "就像", "像是", "好象"}
AS = {"如", "如同", "犹如", "宛如", "有如", "恰如"}
AS_IF = {"仿佛", "好似", "恰似", "似", "宛若", "好比"}
SORT = {"般", "一般"}
ALIKE = {"似的", "似地"}
ANY_SORT = {*SORT, "般的", "般地", "一样"}


def _shape(*arcs: tuple[str, Any, str], **nodes: dict[str, Any]) -> nx.DiGraph:
    graph = nx.DiGraph()
    for head, relation, dependent in arcs:
        graph.add_edge(head, dependent, **({"relation": relation} if relation else {}))
    graph.add_nodes_from(nodes.items())
    return graph


_BE, _SORT, _DE = {"word": {"是", "就是"}}, {"word": SORT}, {"word": "的"}
_SORT_DE = {"word": "般的"}  # spaCy makes one word of the two
_NOUN, _N = {"tag": {"NOUN", "PROPN"}}, {"tag": {"n", "nh", "ni", "nl", "ns", "nz"}}
Shapes = dict[str, list[nx.DiGraph]]  # by label scheme


def _comparison(words: set[str]) -> Shapes:
    """The marker may be the verb ("laughter is like bells"), or a preposition under one ("it stuck like a bone")."""
    marker = {"word": words}
    return {
        "spacy": [
            _shape(("marker", "nsubj", "A"), ("marker", "dobj", "B"), marker=marker),
            _shape(("predicate", "nsubj", "A"), ("predicate", None, "B"), ("B", "case", "marker"), marker=marker),
            _shape(("B", "nsubj", "A"), ("B", {"case", "cop", "advmod"}, "marker"), marker=marker, B=_NOUN),
        ],
        "ltp": [
            _shape(("marker", "SBV", "A"), ("marker", {"VOB", "POB"}, "B"), marker=marker),
            _shape(("predicate", "SBV", "A"), ("predicate", "ADV", "marker"), ("marker", "POB", "B"), marker=marker),
        ],
    }


def _after_source(words: set[str]) -> Shapes:
    """spaCy makes such a marker the head of B, its dependent, or its sibling."""
    marker = {"word": words}
    return {
        "spacy": [
            _shape(("marker", {"nmod:prep", "dep", "nsubj", "appos", "compound:nn"}, "B"), marker=marker, B=_NOUN),
            _shape(("B", {"case", "mark", "dep", "advmod"}, "marker"), marker=marker, B=_NOUN),
            _shape(("predicate", {"advmod", "dep"}, "marker"), ("predicate", "nmod:prep", "B"), marker=marker),
        ],
        "ltp": [_shape(("B", "RAD", "marker"), marker=marker)],
    }


def _any_simile() -> Shapes:
    """It asks for no A, which in running prose is often in an earlier clause, or is not said."""
    marker, after = {"word": LIKE | AS | AS_IF}, _after_source(ALIKE | ANY_SORT)
    return {
        "spacy": [
            _shape(("marker", "dobj", "B"), marker=marker),
            _shape(("B", {"case", "cop", "advmod", "amod", "compound:nn"}, "marker"), marker=marker, B=_NOUN),
            _shape(("predicate", "advmod", "marker"), ("predicate", "dobj", "B"), marker=marker),
            *after["spacy"],
        ],
        "ltp": [_shape(("marker", {"VOB", "POB"}, "B"), marker=marker), *after["ltp"]],
    }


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
    "A 像 B": _comparison(LIKE),
    "A 如 B": _comparison(AS),
    "A 仿佛 B": _comparison(AS_IF),
    "B 似的": _after_source(ALIKE),
    "B 般": _after_source(ANY_SORT),
    "any simile": _any_simile(),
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
