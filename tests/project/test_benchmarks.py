"""The benchmarks that chose the preset `best`."""

from benchmarks.verb_surprise import clauses
from sagelib.metaphor.corpus import with_trees


def test_a_clause_spans_a_verb_and_its_arguments(sample):
    found = {tree.text: list(clauses(tree)) for tree in with_trees(sample)["tree"]}
    assert sum(map(bool, found.values())) > len(found) / 2
    assert all("".join(clause) in text and clause[0] + clause[2] for text in found for clause in found[text])
