"""How good predicted metaphors are: as pairs, as spans, and as sentences that are flagged."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sagelib.intervals import bootstrap_interval
from sagelib.mapping.markers import has_marker
from sagelib.mapping.metaphors import CATEGORIES, KINDS, Metaphor, Span

Sentences = Iterable[list[Metaphor]]  # the metaphors of each sentence


def score(rows: pd.DataFrame) -> dict[str, Any]:
    """Scores from 0 to 1, with 95% intervals, for rows as `predict` gives them.

    A pair is right if both of its spans are exact, and a span if its type is right too. Sentences that are labelled
    only as `figurative` or not have no pairs or spans to score. `marker` is the marker list, on the same sentences.
    The scores of `source` forgive wrong boundaries: a source is found if a predicted one overlaps it.
    """
    result: dict[str, Any] = {"sentences": len(rows)}
    if len(spanned := rows[rows["metaphors"].notna()]):
        gold, predicted = spanned["metaphors"], spanned["predicted"]
        result |= _rates("pair", _counts(gold, predicted, pairs)) | _rates("span", _counts(gold, predicted, spans))
        result["per_kind"] = {kind: _found(gold, predicted, kind) for kind in KINDS}
        result |= _by_overlap(gold, predicted)
    truth = figurative(rows).to_numpy()
    flagged, marked = rows["predicted"].map(bool).to_numpy(bool), rows["text"].map(has_marker).to_numpy(bool)
    by_model, by_markers = (np.c_[truth & said, truth, said].astype(int) for said in (flagged, marked))
    gain = bootstrap_interval(np.c_[by_model, by_markers], lambda both: _f1(both[:, :3]) - _f1(both[:, 3:]))
    result |= _rates("sentence", by_model) | _rates("marker", by_markers)
    result |= {"gain_over_markers_interval": gain, "flagged": float(flagged.mean())}
    group = np.where(rows["text"].map(partial(has_marker, old_spellings=True)), "marker", "no marker")
    if "figure" in rows:  # configure's, which says 比喻 or 比拟
        group = np.where(group == "marker", group, rows["figure"].fillna("").map("{}, no marker".format))
    return result | {"flagged_by_group": _shares(flagged, np.where(truth, group, "not figurative"), "flagged")}


def figurative(rows: pd.DataFrame) -> pd.Series:
    """Whether each labelled sentence holds a metaphor."""
    whole = rows["figurative"] if "figurative" in rows else [None] * len(rows)
    answers = [bool(label if found is None else found) for found, label in zip(rows["metaphors"], whole, strict=True)]
    return pd.Series(answers, rows.index, dtype=bool)


def pairs(metaphors: Sequence[Metaphor]) -> set[Any]:
    return {(metaphor.source, metaphor.target) for metaphor in metaphors if metaphor.target}


def spans(metaphors: Sequence[Metaphor]) -> set[Any]:
    return {(m.source, m.kind) for m in metaphors} | {(m.target, "target") for m in metaphors if m.target}


def pooled_f1(gold: Sentences, predicted: Sentences, units: Callable[[list[Metaphor]], set[Any]] = pairs) -> float:
    return _f1(_counts(gold, predicted, units))


def _matched(true: Sequence[Metaphor], said: Sequence[Metaphor]) -> dict[Span, Span]:
    """Pair each true source of a sentence with a predicted one that overlaps it. None is used twice."""
    free, found = sorted({metaphor.source for metaphor in said}), {}
    for source in sorted({metaphor.source for metaphor in true}):
        if other := next(filter(source.overlaps, free), None):
            found[source] = other
            free.remove(other)
    return found


def _by_overlap(gold: Sentences, predicted: Sentences) -> dict[str, Any]:
    """Score the sources, and then, of those that were found, the target, the construction and the domain."""
    outcomes: list[dict[str, Any]] = []
    counts = []
    for true, said in zip(gold, predicted, strict=True):
        partners = _matched(true, said)
        counts.append((len(partners), len({m.source for m in true}), len({m.source for m in said})))
        for source, labelled in {metaphor.source: metaphor for metaphor in true}.items():
            outcomes.append({"labelled as": labelled.construction, "found": source in partners})
            if found := [metaphor for metaphor in said if metaphor.source == partners.get(source)]:
                targets = [metaphor.target for metaphor in true if metaphor.source == source]
                outcomes[-1]["target"] = all(_is_among(metaphor.target, targets) for metaphor in found)
                known = (name for name in CATEGORIES if getattr(labelled, name))
                outcomes[-1] |= {name: getattr(labelled, name) == getattr(found[0], name) for name in known}
    table = pd.DataFrame(outcomes, columns=["labelled as", "found", "target", *CATEGORIES])
    right = table[["target", *CATEGORIES]].astype(float).mean().dropna()
    result = _rates("source", np.array(counts)) | right.add_suffix("_accuracy").to_dict()
    return result | {"per_construction": _shares(table["found"], table["labelled as"], "source_recall")}


def _is_among(target: Span | None, true: list[Span | None]) -> bool:
    return any(target.overlaps(other) if target and other else target == other for other in true)


def _shares(flags: Any, groups: Any, name: str) -> dict[str, dict[str, float]]:
    """For each group, the share of its flags that are true, and its size."""
    return pd.Series(flags, dtype=float).groupby(groups).agg(**{name: "mean", "support": "size"}).to_dict("index")


def _counts(gold: Sentences, predicted: Sentences, units: Callable[[list[Metaphor]], set[Any]]) -> np.ndarray:
    """For each sentence, the units that are shared, the true ones, and the predicted ones."""
    both = zip(map(units, gold), map(units, predicted), strict=True)
    return np.array([(len(true & said), len(true), len(said)) for true, said in both])


def _f1(counts: np.ndarray) -> float:
    shared, true, said = counts.sum(0)
    return float(2 * shared / max(1, true + said))


def _rates(name: str, counts: np.ndarray) -> dict[str, Any]:
    shared, true, said = map(int, counts.sum(0))
    rates = {"precision": shared / max(1, said), "recall": shared / max(1, true), "support": true}
    rates |= {"f1": _f1(counts)}
    return {f"{name}_{key}": x for key, x in rates.items()} | {f"{name}_f1_interval": bootstrap_interval(counts, _f1)}


def _found(gold: Sentences, predicted: Sentences, kind: str) -> dict[str, float]:
    of_kind = ([metaphor for metaphor in metaphors if metaphor.kind == kind] for metaphors in gold)
    shared, true, _ = map(int, _counts(of_kind, predicted, pairs).sum(0))
    return {"pair_recall": shared / max(1, true), "support": true}
