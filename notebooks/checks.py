"""Checks for the exercises. `check("01.2", my_function)` tries an answer on a few small cases, and gives a hint.

The cases need no corpus and no model. Reading them spoils little, but it spoils the answers that are numbers.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from sagelib import Tree
from sagelib.mapping.metaphors import Metaphor, Span
from sagelib.ner.entities import Entity

Trial = Callable[[Any], None]
EXERCISES: dict[str, tuple[Trial, str]] = {}


class Verdict(NamedTuple):
    passed: bool
    message: str

    def __repr__(self) -> str:
        return self.message

    def __bool__(self) -> bool:
        return self.passed


class Blank(Exception):
    pass


class Wrong(Exception):
    pass


def check(number: str, answer: Any) -> Verdict:
    if number not in EXERCISES:
        return Verdict(False, f"There is no check named {number!r}. These have one: {', '.join(EXERCISES)}.")
    trial, hint = EXERCISES[number]
    try:
        trial(written(answer))
    except Blank:
        return Verdict(False, f"○ {number} is not answered yet. Put your answer in place of the dots.")
    except Wrong as error:
        return Verdict(False, f"✗ {number}: {error}\nHint: {hint}")
    except Exception as error:
        return Verdict(False, f"✗ {number}: your answer led to {type(error).__name__}: {error}\nHint: {hint}")
    return Verdict(True, f"✓ {number} is right.")


def exercise(number: str, hint: str) -> Callable[[Trial], Trial]:
    return lambda trial: EXERCISES.setdefault(number, (trial, hint))[0]


def written(answer: Any) -> Any:
    if answer is None or answer is ...:
        raise Blank
    return answer


def plain(value: Any) -> Any:
    """Lists and numbers, whether the answer came as a tuple, an array, a tensor or a Series."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return round(value, 3) if isinstance(value, float) else value


def expect(got: Any, right: Any, case: str) -> None:
    if plain(written(got)) != plain(right):
        raise Wrong(f"{case}, you give {plain(got)!r}, and the answer is {plain(right)!r}.")


def secretly(got: Any, right: Any, within: float = 0) -> None:
    if np.shape(got) != np.shape(right) or not np.allclose(got, right, rtol=within):
        raise Wrong(f"{plain(got)!r} is not it.")


def tree(heads: list[int], relations: str = "nsubj ROOT dobj punct") -> Tree:
    return Tree("风啃耳。", tuple("风啃耳。"), tuple(heads), tuple(relations.split()))


@exercise("00.2", "A row is a true class and a column is an answer. Precision divides by the number of answers.")
def _(class_scores: Any) -> None:
    matrix = np.array([[3, 2, 1], [1, 8, 0], [0, 0, 5]])
    expect(class_scores(matrix, 0), (3 / 4, 3 / 6, 0.6), f"For class 0 of {matrix.tolist()}")
    expect(class_scores(matrix, 1), (8 / 10, 8 / 9, 16 / 19), f"For class 1 of {matrix.tolist()}")


@exercise("00.3", "The model that is kept is the one from the epoch with the best dev score, which need not be last.")
def _(kept_score: Any) -> None:
    history = pd.DataFrame({"epoch": [1, 2, 3], "train_loss": [0.9, 0.5, 0.2], "dev_score": [0.7, 0.8, 0.75]})
    expect(kept_score(history), 0.8, "For dev scores of 0.7, 0.8 and 0.75")


@exercise("01.2", "Length decides first: a text longer than the threshold is literal, even if it holds a cue.")
def _(with_length: Any) -> None:
    texts = pd.Series(["风啃耳朵", "笑声像铃铛", "他长得像父亲", "会议在二楼举行"])
    expect(with_length(texts, 5), ["verb", "noun", "literal", "literal"], f"For {list(texts)} and a threshold of 5")


@exercise("02.2", "UAS is the share of words that have the right head, from 0 to 1. Relations do not count.")
def _(uas: Any) -> None:
    gold = tree([2, 0, 2, 2])
    expect(uas(gold, tree([3, 0, 2, 2])), 0.75, "With one head in four wrong")
    expect(uas(gold, tree([2, 0, 2, 2], "dobj ROOT nsubj punct")), 1, "With every head right and two relations wrong")


@exercise("02.3", "`A ** k` raises each entry on its own. You want k matrices multiplied: see np.linalg.matrix_power.")
def _(walks: Any) -> None:
    expect(walks(nx.path_graph(3), 2), [[1, 0, 1], [0, 2, 0], [1, 0, 1]], "For 2 steps on the path 0 - 1 - 2")
    expect(walks(nx.path_graph(3), 3), [[0, 2, 0], [2, 0, 2], [0, 2, 0]], "For 3 steps on the path 0 - 1 - 2")


@exercise("02.4", "The relation of an object is dobj in spaCy's scheme, and VOB in LTP's.")
def _(has_object: Any) -> None:
    cases = {"nsubj ROOT dobj punct": True, "SBV HED VOB WP": True, "nsubj ROOT advmod punct": False}
    for relations, right in cases.items():
        expect(bool(written(has_object(tree([2, 0, 2, 2], relations)))), right, f"For the relations {relations}")


@exercise("03.1", "Give Root, wind, gnaw and ears. Add b to every message, sum, and only then set negatives to zero.")
def _(second_step: Any) -> None:
    secretly(second_step, [(6, 0), (7, 0), (9, 0), (7, 0)])


@exercise("03.2", "Sum the messages without b, add b once to each node, and take the ReLU last.")
def _(bias_outside: Any) -> None:
    import torch

    x, e = torch.tensor([[1.0], [2.0], [4.0]]), torch.tensor([[1.0], [0.0], [0.0], [1.0]])
    source, target = torch.tensor([1, 0, 2, 1]), torch.tensor([0, 1, 1, 2])
    got = bias_outside(x, e, source, target, torch.tensor([[1.0], [-1.0]]), torch.tensor([-2.0]))
    expect(got, [[0], [3], [0]], "On a path of three nodes whose messages sum to 1, 5 and 1, with b = -2")


@exercise("03.3", "Keep the edges that are there, and add one from each node to itself. Root, node 0, is a node too.")
def _(with_self_loops: Any) -> None:
    import torch

    source, target = plain(written(with_self_loops(torch.tensor([0, 1]), torch.tensor([1, 0]), 2)))
    expect(sorted(zip(source, target, strict=True)), [(0, 0), (0, 1), (1, 0), (1, 1)], "As the edges of two nodes")


@exercise("03.4", "Take the effect of changing a1 to a2 with b2, and subtract the same effect with b1.")
def _(interaction: Any) -> None:
    expect(interaction(lambda a, b: 3 * a + b, 1, 2, 5, 9), 0, "For f(a, b) = 3a + b")
    expect(interaction(lambda a, b: a * b, 1, 2, 5, 9), 4, "For f(a, b) = ab, with a from 1 to 2 and b from 5 to 9")


@exercise("04.1", "Give gigabytes. A number in fp32 takes 4 bytes, and section 3 counts the copies of the model.")
def _(gigabytes: Any) -> None:
    secretly(gigabytes, 5.44, within=0.08)  # which lets 5.07 GiB pass


@exercise("04.2", "Look at the loss before each update, and clear the gradients, since `backward` adds to them.")
def _(steps_to_fit: Any) -> None:
    import torch

    def steps(**options: int) -> Any:
        weight = torch.ones((), requires_grad=True)
        return steps_to_fit(lambda: weight**2, torch.optim.SGD([weight], lr=0.25), **options)

    expect(steps(most=50), 4, "For a loss that goes 1, 0.25, 0.063, 0.016, 0.004")
    expect(steps(most=2), 2, "For the same loss and at most 2 steps")


@exercise("04.3", "Each batch is padded to its own longest sentence, and the last batch may be smaller than the rest.")
def _(padding_share: Any) -> None:
    expect(padding_share([1, 4, 2, 2, 8], 2), 3 / 20, "For the lengths 1, 4, 2, 2, 8 in batches of 2")


@exercise("05.2", "Remove a 。 only where it is the last character. Any other text comes back as it was.")
def _(without_full_stop: Any) -> None:
    for text, right in {"风停了。": "风停了", "风停了！": "风停了！", "风停了。雨来了。": "风停了。雨来了"}.items():
        expect(without_full_stop(text), right, f"For {text}")


@exercise("05.3", "Multiply each column by new / old. Then divide each row by its own sum.")
def _(with_prior: Any) -> None:
    p, old, new = np.array([[0.1, 0.45, 0.45], [0.2, 0.6, 0.2]]), np.array([0.1, 0.45, 0.45]), np.array([2, 1, 1]) / 4
    expect(with_prior(p, old, new), [new, [9 / 13, 3 / 13, 1 / 13]], f"For {p.tolist()}, from {old} to {new}")


@exercise("06.1", "Give a chance from 0 to 1. Each of four independent tosses must come up the paper's way.")
def _(chance: Any) -> None:
    secretly(chance, 1 / 16, within=0.05)


@exercise("06.2", "A sentence that both get wrong counts for neither, even if their answers differ.")
def _(discordant: Any) -> None:
    gold, a, b = np.array([[0, 1, 2, 1, 0, 2], [0, 1, 2, 0, 1, 2], [0, 2, 1, 2, 0, 2]])
    expect(discordant(gold, a, b), (2, 1), f"For gold {gold}, a {a} and b {b}")


@exercise("06.3", "Average over the runs first, and only then take the likeliest class. That is not a vote.")
def _(ensemble: Any) -> None:
    doubtful, sure = [[0.5, 0.4, 0.1], [0.0, 0.3, 0.7]], [[0.0, 0.9, 0.1], [0.2, 0.3, 0.5]]
    expect(ensemble(np.array([doubtful, doubtful, sure])), [1, 2], f"For two runs of {doubtful} and one of {sure}")


@exercise("07.1", "Give the spans of all five types together. A span may start and end on the same character.")
def _(spans: Any) -> None:
    secretly(spans, 41_280)


@exercise("07.2", "Pool the counts over all the texts before you divide. An answer can only match in its own text.")
def _(precision_recall: Any) -> None:
    king, qi, comes = Entity(0, 1, "PER", "齊王"), Entity(0, 0, "LOC", "齊"), Entity(2, 2, "PER", "來")
    got = precision_recall([[king, qi], [king], [king, qi]], [[king], [qi, comes], [king]])
    expect(got, (2 / 4, 2 / 5), "With 5 true entities, and 4 answers of which 2 are right")


@exercise("07.3", "A name may occur twice, or inside another. `end_idx` is its last character, not the one after.")
def _(look_up: Any) -> None:
    got = sorted(written(look_up("齊王還齊", {("齊", "LOC"), ("齊王", "PER"), ("趙", "LOC")})))
    expect(got, [(0, 0, "LOC", "齊"), (0, 1, "PER", "齊王"), (3, 3, "LOC", "齊")], "For 齊王還齊")


@exercise("07.4", "Move each offset back by the number of marks before it. A search finds only a name's first use.")
def _(unpunctuated: Any) -> None:
    got = unpunctuated("「齊，大國。」還齊。", [Entity(1, 1, "LOC", "齊"), Entity(8, 8, "LOC", "齊")])
    expect(got, ("齊大國還齊", [(0, 0, "LOC", "齊"), (4, 4, "LOC", "齊")]), "For 「齊，大國。」還齊。")


@exercise("08.2", "Normalise to NFKC for full-width letters, and drop spaces and punctuation. Keep the rest in order.")
def _(key: Any) -> None:
    first = "３号门,关了 。"
    for other, same in {"3号门，关了": True, "3号门关了！": True, "4号门关了": False, "关了3号门": False}.items():
        expect(written(key(first)) == key(other), same, f"Asked whether {first!r} and {other!r} have one key")


@exercise("08.3", "Draw whole groups, not rows, with the share counted in groups: see sklearn's GroupShuffleSplit.")
def _(test_rows: Any) -> None:
    groups = pd.Series(list("abcdefghij") * 6)
    in_test = np.asarray(written(test_rows(groups, 0.2)), bool)
    expect(len(set(groups[in_test]) & set(groups[~in_test])), 0, "As the number of groups that are on both sides")
    expect(groups[in_test].nunique(), 2, "As the number of groups in test, of ten, for a share of 0.2")


@exercise("08.4", "The model is least sure where the largest of its three probabilities is smallest.")
def _(least_sure: Any) -> None:
    p = [(0.0, 0.05, 0.95), (0.3, 0.3, 0.4), (0.9, 0.05, 0.05), (0.05, 0.5, 0.45)]
    rows = pd.DataFrame(p, list("abcd"), ["p_literal", "p_verb", "p_noun"])
    expect(sorted(written(least_sure(rows, 2)).index), ["b", "d"], f"As the 2 least sure of a, b, c, d = {p}")


@exercise("09.1", "`pad` fills with zeros, which beat any negative number. Put -inf wherever `is_token` is False.")
def _(max_pool: Any) -> None:
    from sagelib.encoder import Sentences

    import torch

    x = torch.tensor([[1.0, 5.0], [3.0, 2.0], [-4.0, -1.0]])
    expect(max_pool(x, Sentences([2, 1], x.device)), [[3, 5], [-4, -1]], f"For the rows {x.tolist()}, as two and one")


@exercise("09.2", "Take e to each score. Sum those into their targets, and divide each by its own target's sum.")
def _(edge_softmax: Any) -> None:
    import torch

    scores, target = torch.tensor([1.0, 7.0, 3.0]).log(), torch.tensor([0, 2, 0])
    expect(edge_softmax(scores, target, 3), [0.25, 1, 0.75], "For the scores ln 1, ln 7, ln 3, into nodes 0, 2, 0")


@exercise("09.3", "`forward` must not use E at all, and `classify` then has `settings.size` inputs, not twice that.")
def _(architecture: Any) -> None:
    from sagelib.encoder import Sentences
    from sagelib.metaphor.presets import preset
    from sagelib.metaphor.vocabulary import Vocabulary
    from sagelib.syntax.graph import to_graph

    import torch

    star, chain, cpu = tree([2, 0, 2, 2]), tree([0, 1, 2, 3]), torch.device("cpu")
    vocabulary = Vocabulary.of([star], 1)
    model = architecture(8, vocabulary, preset("quick")).eval()

    def logits(E: Any, parse: Tree) -> Any:
        return written(model(E, Sentences([6], cpu), vocabulary.batch([to_graph(parse)], cpu)))

    E, other = torch.randn(2, 6, 8)
    expect(list(logits(E, star).shape), [1, 3], "As the shape of one sentence's logits")
    expect(logits(E, star).equal(logits(other, star)), True, "Asked whether the logits stay when E changes")
    expect(logits(E, star).equal(logits(E, chain)), False, "Asked whether the logits stay when the tree changes")


@exercise("10.1", "Divide the right flags by all the flags. False alarms come only from the literal sentences.")
def _(precision_at: Any) -> None:
    for rates, precision in {(0.5, 0.9, 0.1): 0.9, (0.2, 1.0, 0.25): 0.5, (0.1, 0.3, 0.1): 0.25}.items():
        expect(precision_at(*rates), precision, f"For the base rate, recall and false alarms {rates}")


@exercise("10.2", "Add target[k, l], starts[i, k] and ends[j, l]. A span may be one character, but cannot end first.")
def _(best_target: Any) -> None:
    for seed in range(20):
        target, starts, ends = np.random.default_rng(seed).normal(size=(3, 5, 5))
        i, j = seed % 3, seed % 3 + seed % 2
        total = np.where(np.tri(5, k=-1), -np.inf, target + starts[i, :, None] + ends[j])
        expect(best_target(target, starts, ends, i, j), divmod(int(total.argmax()), 5), "For random 5 by 5 maps")


@exercise("10.3", "Two spans overlap if each starts no later than the other's last character. Both pairs must.")
def _(roughly_right: Any) -> None:
    text = "她的笑声像一串铃铛。"

    def metaphor(source: tuple[int, int], target: tuple[int, int]) -> Metaphor:
        return Metaphor(Span.at(text, *source), Span.at(text, *target), "source")

    true = metaphor((7, 8), (0, 3))
    cases = {((5, 8), (2, 3)): True, ((8, 9), (3, 3)): True, ((5, 7), (0, 0)): True, ((5, 6), (0, 3)): False}
    for spans, right in (cases | {((7, 8), (4, 4)): False, ((9, 9), (0, 3)): False, ((0, 3), (7, 8)): False}).items():
        expect(roughly_right(metaphor(*spans), true), right, f"For the spans {spans}, against ((7, 8), (0, 3))")


@exercise("11.1", "Count each paragraph once for a person, however often it names them: see `nunique`.")
def _(spread: Any) -> None:
    people = pd.DataFrame({"person": list("甲甲乙甲乙丙乙"), "paragraph": [1, 1, 1, 1, 4, 4, 9]})
    expect(dict(written(spread(people))), {"甲": 1, "乙": 3, "丙": 1}, f"For {people.to_numpy().tolist()}")


@exercise("11.2", "An edge has no direction, so (a, b) is (b, a). Precision divides by the number of edges found.")
def _(edge_scores: Any) -> None:
    true = [(1, 2), (2, 3), (3, 4), (4, 5)]
    for found, right in [([(2, 1), (5, 1)], (0.5, 0.25)), ([(5, 4), (3, 2), (1, 2)], (1, 0.75)), ([(1, 3)], (0, 0))]:
        expect(edge_scores(nx.Graph(true), nx.Graph(found)), right, f"For the edges {found}, against {true}")


@exercise("11.3", "Go through the names in order, and remember the last full name. Other names do not change it.")
def _(by_latest: Any) -> None:
    for names, right in {"王甲丙王乙王王": "王甲丙甲乙乙乙", "乙王甲乙丙王": "乙乙甲乙丙乙", "丙王": "丙王"}.items():
        expect(by_latest(list(names), "王", ["甲", "乙"]), list(right), f"For {list(names)}, with 王 as 甲 or 乙")
