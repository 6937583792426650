"""Each check against a mistake that a student might make. test_notebooks.py runs the solutions and the blanks."""

import re

import networkx as nx
import numpy as np
import pytest
import torch

from notebooks.checks import EXERCISES, check
from sagelib.metaphor.cues import cues_in
from sagelib.metaphor.model import SaGE
from sagelib.ner.entities import Entity


def forgets_zero_grad(loss_of, optimizer, most):
    for done in range(most):
        if (loss := loss_of()) < 0.01:
            return done
        loss.backward()
        optimizer.step()
    return most


def bias_inside(x, e, source, target, W, b):
    return torch.zeros_like(x).index_add(0, target, torch.cat([x[source], e], -1) @ W + b).relu()


def finds_the_name_again(text, entities):
    bare = re.sub(r"\W", "", text)
    return bare, [Entity.at(bare, at := bare.index(e.entity), at + len(e.entity) - 1, e.type) for e in entities]


def pools_the_texts(gold, predicted):
    truths, answers = set().union(*gold), set().union(*predicted)
    return len(truths & answers) / len(answers), len(truths & answers) / len(truths)


def class_scores(m, k):
    return m[k, k] / m[:, k].sum(), m[k, k] / m[k].sum(), 2 * m[k, k] / (m[k].sum() + m[:, k].sum())


def keeps_only_the_start(text, entities):
    def bare(part):
        return re.sub(r"\W", "", part)

    return bare(text), [Entity.at(bare(text), *[len(bare(text[: e.start_idx]))] * 2, e.type) for e in entities]


def ignores_the_type(gold, predicted):
    true, found = ({(n, *e[:2]) for n, row in enumerate(side) for e in row} for side in (gold, predicted))
    return len(true & found) / len(found), len(true & found) / len(true)


MISTAKES = {
    "00.2": lambda m, k: class_scores(np.transpose(m), k),
    "00.3": lambda history: history["dev_score"].iloc[-1],
    "01.2": lambda texts, n: ["noun" if "像" in text else "literal" if len(text) > n else "verb" for text in texts],
    "01.4": lambda labels: (labels.nunique(axis=1) == 1).mean(),
    "02.2": lambda a, b: np.mean(np.equal(a.heads, b.heads) & (np.array(a.relations) == np.array(b.relations))),
    "02.3": lambda graph, k: nx.to_numpy_array(graph) ** k,
    "02.4": lambda tree: "obj" in tree.relations,
    "03.1": [(6, 0), (7, -1), (9, -4), (7, -1)],
    "03.2": bias_inside,
    "03.3": lambda source, target, n: [torch.cat([ends, torch.arange(1, n)]) for ends in (source, target)],
    "03.4": lambda f, a1, a2, b1, b2: f(a2, b2) - f(a1, b1),
    "04.1": 4.08,
    "04.2": forgets_zero_grad,
    "04.3": lambda lengths, _: 1 - sum(lengths) / (len(lengths) * max(lengths)),
    "05.2": lambda text: text[:-1],
    "05.3": lambda p, old, new: p * new / old,
    "06.1": 1 / 8,
    "06.2": lambda gold, a, b: (np.sum((a != b) & (a == gold)), np.sum((a != b) & (a != gold))),
    "06.3": lambda p: [np.bincount(votes).argmax() for votes in p.argmax(-1).T],
    "07.1": 5 * 128 * 127 // 2,
    "07.2": pools_the_texts,
    "07.3": lambda text, names: [Entity.at(text, i, i + len(n) - 1, t) for n, t in names if (i := text.find(n)) >= 0],
    "07.4": finds_the_name_again,
    "08.2": lambda text: re.sub(r"\W", "", text),
    "08.3": lambda groups, share: np.random.default_rng(0).random(len(groups)) < share,
    "08.4": lambda rows, n: rows.nsmallest(n, "p_literal"),
    "09.1": lambda x, sentences: sentences.pad(x).amax(1),
    "09.2": lambda scores, target, nodes: scores.softmax(0),
    "09.3": SaGE,
    "10.1": lambda rate, recall, alarms: rate * recall / (rate * recall + alarms),
    "10.2": lambda target, starts, ends, i, j: divmod((target + starts[i, :, None] + ends[j]).argmax(), len(target)),
    "10.3": lambda a, b: all(x[0] < y[1] and y[0] < x[1] for x, y in zip(a[:2], b[:2], strict=True)),
    "11.1": lambda people: people["person"].value_counts().to_dict(),
    "11.2": lambda true, found: [len(set(true.edges) & set(found.edges)) / len(x.edges) for x in (found, true)],
    "11.3": lambda names, short, full: [names[n - 1] if x == short and n else x for n, x in enumerate(names)],
    "12.1": lambda text, ends: "".join(" " * (p > 0.5) + c for c, p in zip(text, ends, strict=True)).split(),
    "12.2": lambda D, U, H: D @ U[:-1, :-1] @ H.T,
    "12.3": lambda heads: heads.count(0) == 1,
    "13.1": lambda found, size: [np.delete(10_000 * found / size, n).mean() for n in range(len(found))],
    "13.2": lambda spread, margin: int((1.96 * spread / margin) ** 2),
    "13.3": lambda first, second: 2 * len(set(first) & set(second)) / (len(first) + len(second)),
}
RIGHT_ON_ONE_EXAMPLE = {
    "00.3": lambda history: history["dev_score"].iloc[1],
    "01.2": lambda texts, _: ["literal" if len(text) > 5 else "noun" if cues_in(text) else "verb" for text in texts],
    "02.4": lambda tree: len(tree.relations) > 2 and tree.relations[2] in ("obj", "VOB"),
    "03.4": lambda f, a1, a2, b1, b2: abs(f(a2, b2) - f(a1, b2) - f(a2, b1) + f(a1, b1)),
    "05.2": lambda text: text.rstrip("。"),
    "07.2": ignores_the_type,
    "07.4": keeps_only_the_start,
    "08.3": lambda groups, _: groups.isin(groups.unique()[: groups.nunique() // 5]),
    "08.4": lambda rows, _: rows.loc[rows.filter(like="p_").max(axis=1).nsmallest(2).index],
}


@pytest.mark.parametrize(("number", "mistake"), [*MISTAKES.items(), *RIGHT_ON_ONE_EXAMPLE.items()])
def test_a_plausible_mistake_fails_with_the_hint(number, mistake):
    verdict = check(number, mistake)
    assert not verdict
    assert "led to" not in verdict.message  # it ran, and its answer was judged
    assert verdict.message.endswith(f"Hint: {EXERCISES[number][1]}")


def test_an_error_in_the_answer_or_the_number_is_a_message():
    assert "ZeroDivisionError" in check("05.2", lambda _: 1 / 0).message
    assert "05.2, 05.3" in check("5.2", len).message


def test_every_check_has_a_mistake_here():
    assert list(MISTAKES) == list(EXERCISES)


def test_class_scores_must_take_the_list_that_the_lesson_has():
    assert "TypeError" in check("00.2", class_scores).message
    assert check("00.2", lambda m, k: np.round(class_scores(np.array(m), k), 3))


def test_a_missing_return_is_told_apart_from_a_blank():
    def blank(text):
        """Only the dots."""
        ...

    def forgets(text):
        text.removesuffix("。")

    assert "not answered" in check("05.2", blank).message
    assert "`return` missing" in check("05.2", forgets).message
    assert "you give 0.8" in check("00.3", lambda _: 0.8).message
