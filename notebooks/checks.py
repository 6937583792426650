"""Checks for the exercises. `check("01.2", my_function)` compares an answer with a reference, and gives a hint.

The cases are random but seeded, small ones first. They need no corpus and no model. The references are in this file,
so reading it spoils the exercises.
"""

import copy
import dis
import inspect
import itertools
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from sagelib import Tree
from sagelib.mapping.metaphors import Metaphor, Span
from sagelib.ner.entities import Entity

Trial = Callable[[Any], None]
EXERCISES: dict[str, tuple[Trial, str]] = {}
CASES = 40


class Verdict(NamedTuple):
    passed: bool
    message: str

    def __repr__(self) -> str:
        return self.message

    def __bool__(self) -> bool:
        return self.passed


class Wrong(Exception):
    pass


def check(number: str, answer: Any) -> Verdict:
    if number not in EXERCISES:
        return Verdict(False, f"There is no check named {number!r}. These have one: {', '.join(EXERCISES)}.")
    if is_blank(answer):
        return Verdict(False, f"○ {number} is not answered yet. Put your answer in place of the dots.")
    trial, hint = EXERCISES[number]
    try:
        trial(answer)
    except Wrong as error:
        return Verdict(False, f"✗ {number}: {error}\nHint: {hint}")
    except Exception as error:
        return Verdict(False, f"✗ {number}: your answer led to {type(error).__name__}: {error}\nHint: {hint}")
    return Verdict(True, f"✓ {number} is right.")


def exercise(number: str, hint: str) -> Callable[[Trial], Trial]:
    return lambda trial: EXERCISES.setdefault(number, (trial, hint))[0]


def is_blank(answer: Any) -> bool:
    """The dots themselves, or a function that has nothing else in it. For a class, its `forward` counts."""
    function = getattr(answer, "forward", answer)
    if not inspect.isfunction(function):
        return answer is None or answer is ...
    steps = [step for step in dis.get_instructions(function) if step.opname not in ("RESUME", "NOP", "RETURN_VALUE")]
    return all("CONST" in step.opname and step.argval in (None, ...) for step in steps)


def returned(value: Any) -> Any:
    if value is None:
        raise Wrong("your function returns None. Is a `return` missing?")
    return value


def plain(value: Any) -> Any:
    """Lists, numbers and strings, whether the value came as a tuple, an array, a tensor, a table or a graph."""
    if isinstance(value, Tree):
        return {"heads": list(value.heads), "relations": list(value.relations)}
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("list"))
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    value = list(value.edges) if isinstance(value, nx.Graph) else value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | set):
        return [plain(item) for item in (sorted(value) if isinstance(value, set) else value)]
    return round(value, 4) if isinstance(value, float) else value


def same(got: Any, right: Any) -> bool:
    """For plain values. Numbers may differ by rounding to three places."""
    if isinstance(right, list):
        return isinstance(got, list) and len(got) == len(right) and all(map(same, got, right))
    if isinstance(right, int | float) and isinstance(got, int | float):
        return abs(got - right) <= 1e-3
    return bool(got == right)


def expect(got: Any, right: Any, case: str) -> None:
    if not same(plain(returned(got)), plain(right)):
        raise Wrong(f"{case}, you give {plain(got)!r}, and the answer is {plain(right)!r}.")


def compare(function: Any, arguments: dict[str, Any], right: Any, read: Callable[[Any], Any] = plain) -> None:
    """Call the function on a copy of the arguments. `read` takes from its result the part that is judged."""
    case = ", ".join(f"{name} = {plain(value)!r}" for name, value in arguments.items())
    expect(read(returned(function(*copy.deepcopy(list(arguments.values()))))), right, f"For {case}")


def secretly(got: Any, right: Any, within: float = 0) -> None:
    if np.shape(got) != np.shape(right) or not np.allclose(got, right, rtol=within):
        raise Wrong(f"{plain(got)!r} is not it.")


def cases() -> Iterator[tuple[random.Random, int]]:
    """For each case its own random numbers, and a size that grows from 2 to 9."""
    return ((random.Random(seed), 2 + 8 * seed // CASES) for seed in range(CASES))


def integers(rng: random.Random, low: int, high: int, *shape: int) -> np.ndarray:
    """From `low` to `high`, both included."""
    return np.random.default_rng(rng.getrandbits(32)).integers(low, high + 1, shape)


def probabilities(rng: random.Random, *shape: int) -> np.ndarray:
    """Of three classes, in a last axis."""
    return np.random.default_rng(rng.getrandbits(32)).dirichlet([0.7] * 3, shape)


def random_tree(rng: random.Random, size: int, relations: str = "nsubj obj advmod") -> Tree:
    order, heads = rng.sample(range(1, size + 1), size), {}
    for place, word in enumerate(order):
        heads[word] = rng.choice(order[:place] or [0])
    words = "甲乙丙丁戊己庚辛壬癸"[:size]
    names = rng.choices(relations.split(), k=size)
    return Tree(words, tuple(words), tuple(heads[word] for word in sorted(heads)), tuple(names))


def random_span(rng: random.Random, length: int) -> tuple[int, int]:
    start = rng.randrange(length)
    return start, min(length - 1, start + rng.randrange(3))


@exercise("00.2", "A row is a true class and a column a predicted one. The matrix may be a list: see np.array.")
def _(class_scores: Any) -> None:
    for rng, size in cases():
        classes = 3 + size // 6
        matrix, k = integers(rng, 1, 9, classes, classes), rng.randrange(classes)
        precision, recall = matrix[k, k] / matrix[:, k].sum(), matrix[k, k] / matrix[k].sum()
        right = precision, recall, 2 * precision * recall / (precision + recall)
        compare(class_scores, {"matrix": matrix.tolist() if k < 2 else matrix, "k": k}, right)


@exercise("00.3", "The model that is kept is the one from the epoch with the best dev score, which need not be last.")
def _(kept_score: Any) -> None:
    for rng, size in cases():
        scores = [n / 100 for n in rng.sample(range(50, 90), size)]
        losses = [round(1 / epoch, 2) for epoch in range(1, size + 1)]
        history = pd.DataFrame({"epoch": range(1, size + 1), "train_loss": losses, "dev_score": scores})
        compare(kept_score, {"history": history}, max(scores))


@exercise("01.2", "Length decides first: a text longer than the threshold is literal, even if it holds a cue.")
def _(with_length: Any) -> None:
    by_cue = {"风啃耳": "verb", "心如刀割": "noun", "笑声像铃铛": "noun", "时间是一条河": "noun"}
    by_cue |= {"会议在二楼举行": "verb", "雪花仿佛一群蝴蝶": "noun", "夜色吞没了整个村庄": "verb"}
    for rng, size in cases():
        texts, threshold = rng.choices(list(by_cue), k=size), rng.randint(2, 9)
        right = ["literal" if len(text) > threshold else by_cue[text] for text in texts]
        compare(with_length, {"texts": pd.Series(texts), "threshold": threshold}, right)


@exercise("01.4", "Agreement is the share of the pairs of labellers who agree. Chance is the sum of squared shares.")
def _(fleiss_kappa: Any) -> None:
    for rng, size in cases():
        people = rng.randint(2, 5)
        rows = [["literal"] * people, ["noun"] * people]  # so that kappa is defined
        rows += [rng.choices(["literal", "verb", "noun"], [3, 2, 1], k=people) for _ in range(size)]
        observed = np.mean([a == b for row in rows for a, b in itertools.combinations(row, 2)])
        chance = np.mean([a == b for a, b in itertools.product(itertools.chain(*rows), repeat=2)])
        labels = pd.DataFrame(rows, columns=list("ABCDE")[:people])
        compare(fleiss_kappa, {"labels": labels}, (observed - chance) / (1 - chance))


@exercise("02.2", "UAS is the share of words that have the right head, from 0 to 1. Relations do not count.")
def _(uas: Any) -> None:
    for rng, size in cases():
        gold, parsed = random_tree(rng, size), random_tree(rng, size)
        compare(uas, {"gold": gold, "parsed": parsed}, np.mean(np.equal(gold.heads, parsed.heads)))


@exercise("02.3", "`A ** k` raises each entry on its own. You want k matrices multiplied: see np.linalg.matrix_power.")
def _(walks: Any) -> None:
    for rng, size in cases():
        graph, k = nx.random_labeled_tree(size, seed=rng), rng.randint(1, 4)
        graph = nx.compose(nx.empty_graph(size), graph)  # its nodes in order
        counts = np.eye(size)
        for _ in range(k):
            counts = np.array([[row[list(graph[node])].sum() for node in graph] for row in counts])
        compare(walks, {"graph": graph, "k": k}, counts)


@exercise("02.4", "The relation of an object is obj in UD's scheme, and VOB in LTP's.")
def _(has_object: Any) -> None:
    for (rng, size), scheme in zip(cases(), itertools.cycle(["obj nsubj advmod nmod punct", "VOB SBV ADV ATT WP"])):
        tree = random_tree(rng, size, scheme)
        compare(has_object, {"tree": tree}, scheme.split()[0] in tree.relations, bool)


@exercise("03.1", "Give Root, wind, gnaw and ears. Add b to every message, sum, and only then set negatives to zero.")
def _(second_step: Any) -> None:
    secretly(second_step, [(6, 0), (7, 0), (9, 0), (7, 0)])


def random_edges(rng: random.Random, nodes: int) -> list[tuple[int, int]]:
    """Those of a tree, in both directions."""
    return [edge for a, b in nx.random_labeled_tree(nodes, seed=rng).edges for edge in ((a, b), (b, a))]


@exercise("03.2", "Sum the messages without b, add b once to each node, and take the ReLU last.")
def _(bias_outside: Any) -> None:
    import torch

    for rng, nodes in cases():
        edges, size = random_edges(rng, nodes), 1 + nodes // 4
        shapes = [(nodes, size), (len(edges), size), (2 * size, size), (size,)]
        x, e, W, b = (torch.tensor(integers(rng, -2, 3, *shape)).float() for shape in shapes)
        totals = b.repeat(nodes, 1)
        for edge, (sender, receiver) in enumerate(edges):
            totals[receiver] += torch.cat([x[sender], e[edge]]) @ W
        source, target = torch.tensor(edges).T
        compare(bias_outside, {"x": x, "e": e, "source": source, "target": target, "W": W, "b": b}, totals.relu())


@exercise("03.3", "Keep the edges that are there, and add one from each node to itself. Root, node 0, is a node too.")
def _(with_self_loops: Any) -> None:
    import torch

    for rng, nodes in cases():
        edges = rng.sample(random_edges(rng, nodes), nodes - 1)
        source, target = torch.tensor(edges).T
        right = sorted([*edges, *((node, node) for node in range(nodes))])
        arguments = {"source": source, "target": target, "nodes": nodes}
        compare(with_self_loops, arguments, right, lambda ends: sorted(zip(*plain(ends), strict=True)))


@exercise("03.4", "Take the effect of changing a1 to a2 with b2, and subtract the same effect with b1.")
def _(interaction: Any) -> None:
    for rng, _ in cases():
        p, q, a1, a2, b1, b2 = integers(rng, -4, 9, 6).tolist()
        got = interaction(lambda a, b, p=p, q=q: p * a * b + q * a + b * b, a1, a2, b1, b2)
        case = f"For f(a, b) = {p}ab + {q}a + b², with a from {a1} to {a2} and b from {b1} to {b2}"
        expect(got, p * (a2 - a1) * (b2 - b1), case)


@exercise("04.1", "Give gigabytes. A number in fp32 takes 4 bytes, and section 3 counts the copies of the model.")
def _(gigabytes: Any) -> None:
    secretly(gigabytes, 5.44, within=0.08)  # which lets 5.07 GiB pass


@exercise("04.2", "Look at the loss before each update, and clear the gradients, since `backward` adds to them.")
def _(steps_to_fit: Any) -> None:
    import torch

    for rng, _ in cases():
        start, rate, most = rng.choice([0.05, 1.0, 3.0, 7.0]), rng.choice([0.1, 0.15, 0.25]), rng.choice([2, 6, 50])
        weight = torch.tensor(start, requires_grad=True)
        got = steps_to_fit(lambda w=weight: w**2, torch.optim.SGD([weight], lr=rate), most=most)
        losses = [(start * (1 - 2 * rate) ** step) ** 2 for step in range(most)]
        case = f"For the loss w², with w = {start} at first, SGD at a rate of {rate}, and at most {most} steps"
        expect(got, sum(loss >= 0.01 for loss in losses), case)


@exercise("04.3", "Each batch is padded to its own longest sentence, and the last batch may be smaller than the rest.")
def _(padding_share: Any) -> None:
    for rng, size in cases():
        lengths, batch_size = integers(rng, 1, 9, size + 1).tolist(), rng.randint(1, 4)
        computed = sum(max(lengths[n - n % batch_size :][:batch_size]) for n in range(len(lengths)))
        compare(padding_share, {"lengths": lengths, "batch_size": batch_size}, 1 - sum(lengths) / computed)


@exercise("05.2", "Remove a 。 only where it is the last character. Any other text comes back as it was.")
def _(without_full_stop: Any) -> None:
    for rng, size in cases():
        text = "".join(rng.choices(["风停了", "。", "。", "！"], k=size))
        compare(without_full_stop, {"text": text}, text[:-1] if text[-1] == "。" else text)


@exercise("05.3", "Multiply each column by new / old. Then divide each row by its own sum.")
def _(with_prior: Any) -> None:
    for rng, size in cases():
        p, (old, new) = probabilities(rng, size), (probabilities(rng, 2) + 0.1) / 1.3
        compare(with_prior, {"p": p, "old": old, "new": new}, [row * new / old / (row @ (new / old)) for row in p])


@exercise("06.1", "Give a chance from 0 to 1. Each of four independent tosses must come up the paper's way.")
def _(chance: Any) -> None:
    secretly(chance, 1 / 16, within=0.05)


@exercise("06.2", "A sentence that both get wrong counts for neither, even if their predictions differ.")
def _(discordant: Any) -> None:
    for rng, size in cases():
        gold, a, b = integers(rng, 0, 2, 3, 2 * size)
        right_a, right_b = (set(np.flatnonzero(run == gold)) for run in (a, b))
        compare(discordant, {"gold": gold, "a": a, "b": b}, (len(right_a - right_b), len(right_b - right_a)))


@exercise("06.3", "Average over the runs first, and only then take the likeliest class. That is not a vote.")
def _(ensemble: Any) -> None:
    for rng, size in cases():
        p = probabilities(rng, rng.randint(2, 5), size)
        compare(ensemble, {"p": p}, [np.argmax(sum(p[:, sentence])) for sentence in range(size)])


@exercise("07.1", "Give the spans of all five types together. A span may start and end on the same character.")
def _(spans: Any) -> None:
    secretly(spans, 41_280)


@exercise("07.2", "Pool the counts over all texts before you divide. A match has the same text, span and type.")
def _(precision_recall: Any) -> None:
    text = "齊王來"
    pool = [Entity.at(text, *span, kind) for span in [(0, 0), (0, 1), (1, 1)] for kind in ("PER", "LOC")]
    for rng, size in cases():
        gold, predicted = ([rng.sample(pool, rng.randint(not n, 3)) for n in range(size)] for _ in range(2))
        true, found = ({(n, entity) for n, row in enumerate(side) for entity in row} for side in (gold, predicted))
        right = len(true & found) / len(found), len(true & found) / len(true)
        compare(precision_recall, {"gold": gold, "predicted": predicted}, right)


@exercise("07.3", "A name may occur twice, or inside another. `end_idx` is its last character, not the one after.")
def _(look_up: Any) -> None:
    pool = [("齊", "LOC"), ("齊", "PER"), ("齊王", "PER"), ("王王", "PER"), ("趙", "LOC")]
    for rng, size in cases():
        text, names = "".join(rng.choices("齊齊王王還", k=size + 2)), set(rng.sample(pool, 3))
        spans = itertools.combinations_with_replacement(range(len(text)), 2)
        right = [Entity.at(text, i, j, kind) for i, j in spans for name, kind in names if text[i : j + 1] == name]
        compare(look_up, {"text": text, "names": names}, sorted(right), sorted)


@exercise("07.4", "Move each offset back by the number of marks before it. A search finds only a name's first use.")
def _(unpunctuated: Any) -> None:
    for rng, size in cases():
        text, bare, before, after = "", "", [], []
        for _ in range(size):
            text += rng.choice(["", "，", "。」", "「", "、", "？", "︰"])
            name = rng.choice(["齊", "齊王", "孟嘗君", "齊、楚"])
            kept = name.replace("、", "")
            if rng.random() < 0.7:
                before.append(Entity(len(text), len(text + name) - 1, "PER", name))
                after.append(Entity(len(bare), len(bare + kept) - 1, "PER", kept))
            text, bare = text + name, bare + kept
        compare(unpunctuated, {"text": text + "。", "entities": before}, (bare, after))


@exercise("08.2", "Normalise to NFKC for full-width letters, and drop spaces and punctuation. Keep the rest in order.")
def _(key: Any) -> None:
    def respelled(text: str, rng: random.Random) -> str:
        wide = (chr(ord(c) + 0xFEE0) if c.isascii() and rng.random() < 0.5 else c for c in text)
        return "".join(c + rng.choice(["", "", " ", "\u3000", ",", "。", "！", "“"]) for c in wide)

    for rng, _ in cases():
        first, second = "3号门B", rng.choice(["3号门B"] * 4 + ["4号门B", "B3号门", "3号门C", "3号窗B", "33号门B"])
        a, b = respelled(first, rng), respelled(second, rng)
        expect(returned(key(a)) == key(b), first == second, f"Asked whether {a!r} and {b!r} have one key")


@exercise("08.3", "Draw whole groups, not rows, with the share counted in groups: see sklearn's GroupShuffleSplit.")
def _(test_rows: Any) -> None:
    for rng, _ in cases():
        count, share = rng.choice([(4, 0.25), (4, 0.5), (8, 0.75), (10, 0.2), (10, 0.5), (20, 0.25)])
        names = [f"essay {n}" for n in range(count) for _ in range(rng.randint(1, 6))]
        groups = pd.Series(rng.sample(names, len(names)))
        in_test = np.asarray(returned(test_rows(groups.copy(), share)), bool)
        expect(len(set(groups[in_test]) & set(groups[~in_test])), 0, "As the number of groups that are on both sides")
        case = f"As the number of groups in test, of {count}, for a share of {share}"
        expect(groups[in_test].nunique(), round(count * share), case)


@exercise("08.4", "The model is least confident where the largest of its three probabilities is smallest.")
def _(least_sure: Any) -> None:
    for rng, size in cases():
        p, names, n = probabilities(rng, size + 1), "abcdefghij"[: size + 1], rng.randint(1, size)
        rows = pd.DataFrame(p, list(names), ["p_literal", "p_verb", "p_noun"]).assign(text=list(names))
        right = sorted(names[row] for row in p.max(1).argsort()[:n])
        compare(least_sure, {"rows": rows, "n": n}, right, lambda chosen: sorted(chosen.index))


@exercise("09.1", "`pad` fills with zeros, which beat any negative number. Put -inf wherever `is_token` is False.")
def _(max_pool: Any) -> None:
    from sagelib.encoder import Sentences

    import torch

    for rng, size in cases():
        lengths = integers(rng, 1, 4, size).tolist()
        x = torch.tensor(integers(rng, -9, 5, sum(lengths), 2)).float()
        got, right = max_pool(x.clone(), Sentences(lengths, x.device)), [rows.amax(0) for rows in x.split(lengths)]
        expect(got, right, f"For the rows {x.tolist()}, in sentences of the lengths {lengths}")


@exercise("09.2", "Take e to each score. Sum those into their targets, and divide each by its own target's sum.")
def _(edge_softmax: Any) -> None:
    import torch

    for rng, nodes in cases():
        scores = torch.tensor(integers(rng, -3, 3, 2 * nodes)).float()
        target = torch.tensor(integers(rng, 0, nodes - 1, 2 * nodes))
        right = [score.exp() / scores[target == node].exp().sum() for score, node in zip(scores, target, strict=True)]
        compare(edge_softmax, {"scores": scores, "target": target, "nodes": nodes}, right)


@exercise("09.3", "`forward` must not use E at all, and `classify` then has `settings.size` inputs, not twice that.")
def _(architecture: Any) -> None:
    from sagelib.encoder import Sentences
    from sagelib.metaphor.presets import preset
    from sagelib.metaphor.vocabulary import Vocabulary
    from sagelib.syntax.graph import to_graph

    import torch

    trees, cpu = [random_tree(rng, size) for rng, size in cases()], torch.device("cpu")
    vocabulary = Vocabulary.of(trees, 1)
    model = architecture(8, vocabulary, preset("quick")).eval()

    def logits(E: Any, batch: list[Tree]) -> Any:
        return returned(model(E, Sentences([4] * len(batch), cpu), vocabulary.batch(list(map(to_graph, batch)), cpu)))

    for size in (1, 2, 5):
        (E, other), small, large = torch.randn(2, 4 * size, 8), trees[:size], trees[-size:]
        expect(list(logits(E, small).shape), [size, 3], f"As the shape of the logits for a batch of {size}")
        expect(logits(E, small).equal(logits(other, small)), True, "Asked whether the logits stay when E changes")
        expect(logits(E, small).equal(logits(E, large)), False, "Asked whether the logits stay when the tree changes")


@exercise("10.1", "Divide the right flags by all the flags. False alarms come only from the literal sentences.")
def _(precision_at: Any) -> None:
    for rng, _ in cases():
        rate, recall, alarms = integers(rng, 1, 19, 3) / 20
        right = 1 / (1 + (1 - rate) * alarms / (rate * recall))
        compare(precision_at, {"base_rate": rate, "recall": recall, "false_alarms": alarms}, right)


@exercise("10.2", "Add target[k, l], starts[i, k] and ends[j, l]. A span may be one character, but cannot end first.")
def _(best_target: Any) -> None:
    for rng, size in cases():
        target, starts, ends = np.random.default_rng(rng.getrandbits(32)).normal(size=(3, size, size))
        i, j = random_span(rng, size)
        total = np.where(np.tri(size, k=-1), -np.inf, target + starts[i, :, None] + ends[j])
        arguments = {"target": target, "starts": starts, "ends": ends, "i": i, "j": j}
        compare(best_target, arguments, divmod(int(total.argmax()), size))


@exercise("10.3", "Two spans overlap if each starts no later than the other's last character. Both pairs must.")
def _(roughly_right: Any) -> None:
    text = "笑声像铃铛"
    for rng, _ in cases():
        for _ in range(3):
            spans = [Span.at(text, *random_span(rng, len(text))) for _ in range(4)]
            found, true = Metaphor(spans[0], spans[1], "source"), Metaphor(spans[2], spans[3], "source")
            right = all(set(a.text) & set(b.text) for a, b in zip(found.spans, true.spans, strict=True))
            compare(roughly_right, {"found": found, "true": true}, right, bool)


@exercise("11.1", "Count each paragraph once for a person, however often it names them: see `nunique`.")
def _(spread: Any) -> None:
    for rng, size in cases():
        rows = [(rng.choice("甲乙丙"), rng.choice([1, 2, 4, 9])) for _ in range(2 * size)]
        right = {person: sum(other == person for other, _ in set(rows)) for person, _ in rows}
        compare(spread, {"people": pd.DataFrame(rows, columns=["person", "paragraph"])}, right, dict)


@exercise("11.2", "An edge has no direction, so (a, b) is (b, a). Precision divides by the number of edges found.")
def _(edge_scores: Any) -> None:
    for rng, size in cases():
        pairs = list(itertools.combinations(range(size + 1), 2))
        true, found = (rng.sample(pairs, rng.randint(1, size + 1)) for _ in range(2))
        graphs = [nx.Graph(rng.sample(edge, 2) for edge in edges) for edges in (true, found)]
        shared = len(set(true) & set(found))
        right = shared / len(found), shared / len(true)
        compare(edge_scores, {"true_graph": graphs[0], "found_graph": graphs[1]}, right)


@exercise("11.3", "Go through the names in order, and remember the last full name. Other names do not change it.")
def _(by_latest: Any) -> None:
    for rng, size in cases():
        short, *full_names = rng.sample("王甲乙丙丁", 3)
        names = rng.choices([*"王甲乙丙丁", short, short], k=size + 2)
        earlier = ([name for name in names[:n] if name in full_names] for n in range(len(names)))
        right = [seen[-1] if name == short and seen else name for name, seen in zip(names, earlier, strict=True)]
        compare(by_latest, {"names": names, "short": short, "full_names": full_names}, right)


@exercise("12.1", "A word ends with its character, so the next starts after it. The last character always ends a word.")
def _(cut_at: Any) -> None:
    for rng, size in cases():
        text, ends = "甲乙丙丁戊己庚辛壬"[:size], [rng.choice([0.1, 0.4, 0.6, 0.9]) for _ in range(size)]
        spaced = "".join(character + " " * (p > 0.5) for character, p in zip(text, ends, strict=True))
        compare(cut_at, {"text": text, "ends": ends}, spaced.split())


@exercise("12.2", "Put a 1 after each vector. Row i is for dependent i, so D comes first and H is transposed.")
def _(biaffine: Any) -> None:
    for rng, size in cases():
        width = rng.randint(1, 3)
        D, U, H = (integers(rng, -2, 2, *shape) for shape in [(size, width), (width + 1,) * 2, (size + 1, width)])
        right = [[np.append(d, 1) @ U @ np.append(h, 1) for h in H] for d in D]
        compare(biaffine, {"D": D, "U": U, "H": H}, right)


@exercise("12.3", "There are two ways to fail: a number of roots other than one, and a word that never reaches Root.")
def _(is_tree: Any) -> None:
    for rng, size in cases():
        heads = list(random_tree(rng, size).heads)
        heads[rng.randrange(size)] = rng.randint(0, size)
        graph = nx.DiGraph((head, word) for word, head in enumerate(heads, 1))
        compare(is_tree, {"heads": heads}, heads.count(0) == 1 and nx.is_arborescence(graph), bool)


@exercise("13.1", "Take each work's numbers away from the two totals, and only then divide. Keep the works' order.")
def _(without_each: Any) -> None:
    for rng, size in cases():
        metaphors, characters = integers(rng, 0, 9, size), 500 * integers(rng, 1, 8, size)
        right = [10_000 * np.delete(metaphors, n).sum() / np.delete(characters, n).sum() for n in range(size)]
        compare(without_each, {"metaphors": metaphors, "characters": characters}, right)


@exercise("13.2", "Solve margin = 1.96 * spread / sqrt(n) for n, and round up: a smaller sample would be too small.")
def _(sample_size: Any) -> None:
    for rng, _ in cases():
        spread, margin = rng.randint(2, 9) / 10, rng.choice([0.03, 0.06, 0.09, 0.11])
        right = next(n for n in itertools.count(1) if 1.96 * spread / n**0.5 <= margin)
        compare(sample_size, {"spread": spread, "margin": margin}, right)


@exercise("13.3", "Count from each side apart: one long span may overlap two short ones. The ends are included.")
def _(overlap_f1: Any) -> None:
    for rng, size in cases():
        first, second = (sorted({random_span(rng, 2 * size) for _ in range(rng.randint(1, 3))}) for _ in range(2))
        covered = [{at for i, j in spans for at in range(i, j + 1)} for spans in (second, first)]
        sides = zip((first, second), covered, strict=True)
        a, b = (np.mean([not other.isdisjoint(range(i, j + 1)) for i, j in spans]) for spans, other in sides)
        compare(overlap_f1, {"first": first, "second": second}, float(a and 2 * a * b / (a + b)))
