"""Any text, and any tree."""

from itertools import pairwise

from hypothesis import strategies as st

from sagelib import Tree
from sagelib.formats.text import is_blank

AWKWARD = [
    *"寒风啃着耳朵。！ \t\n\r\u3000\u200b\ufeff\u2028\x00\x85<>&\"'#=_$a1𠮷한\u0301\ue000\ufffd",
    "👨‍👩‍👧",
    "[SEP]",
]
pieces = st.lists(st.sampled_from(AWKWARD) | st.characters(exclude_categories=["Cs"]), min_size=1, max_size=25)
texts = pieces.map("".join).filter(lambda text: not is_blank(text))


@st.composite
def trees(draw):
    text = draw(texts)
    cuts = sorted(draw(st.sets(st.integers(0, len(text)))) | {0, len(text)})
    words = [text[a:b] for a, b in pairwise(cuts) if text[a:b].strip()]
    order = draw(st.permutations(range(1, len(words) + 1)))
    heads = {word: draw(st.sampled_from(order[:n])) if n else 0 for n, word in enumerate(order)}
    each = {"min_size": len(words), "max_size": len(words)}
    relations = draw(st.lists(st.sampled_from(["nsubj", "VOB", "nmod:assmod", "<i>&"]), **each))
    tags = draw(st.lists(st.sampled_from(["NOUN", "v", "_"]), **each))
    scheme = draw(st.sampled_from([None, "spacy", "ltp"]))
    return Tree(text, words, [heads[word] for word in sorted(heads)], relations, tags, scheme)
