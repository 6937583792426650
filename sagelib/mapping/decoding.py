"""From one sentence's score maps to its metaphors, and from a span to its place in the maps."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from torch import Tensor

from sagelib.errors import UserError, excerpt
from sagelib.mapping.metaphors import Metaphor, Span, in_order
from sagelib.mapping.model import TARGET, TYPES, Scores, target_scores
from sagelib.mapping.tagger import categories

NO_TARGET = (None,)
DOUBTFUL = -2.0  # in long sentences a target's score is spread thin, so the best is taken if it is above this


def cell_of(span: Span, places: list[int]) -> tuple[int, int]:
    """Return the first and the last of the characters in a span that the model reads."""
    first, last = bisect_left(places, span.start_idx), bisect_right(places, span.end_idx) - 1
    if first > last:
        raise UserError(f"the span {excerpt(span.text)} holds only spaces or markup")
    return first, last


def source_scores(scores: Scores) -> Tensor:
    """The score of each span as a source of any kind: [sentences, longest, longest]."""
    return scores.spans[:, :TARGET].logsumexp(1)


def decode(text: str, places: Sequence[int], scores: Scores, sources: Tensor, threshold: float) -> list[Metaphor]:
    """Take the sources above the threshold, best first, each with its targets that score above 0.

    Args:
        text: the sentence.
        places: the offset in it of each character that the model read.
        scores: of this sentence alone.
        sources: the score of each span as a source, [longest, longest].
        threshold: as a logit.
    """

    def spans_above(table: Tensor, least: float) -> list[tuple[int, int, Span]]:
        """Best first. A threshold so low that it lets in more spans than there are characters lets in no more."""
        best = table.flatten().topk(min(int((table > least).sum()), len(places))).indices.tolist()
        cells = (divmod(number, len(table)) for number in best)
        return [(i, j, Span.at(text, places[i], places[j])) for i, j in cells]

    def targets_above(least: float, i: int, j: int, source: Span) -> list[Span]:
        return [span for *_, span in spans_above(target_scores(scores, 0, i, j), least) if not span.overlaps(source)]

    found: list[Metaphor] = []
    for i, j, source in spans_above(sources, threshold):
        kind = TYPES[int(scores.spans[0, :TARGET, i, j].argmax())]
        targets, named = targets_above(0, i, j, source), {}
        if scores.tags.numel():  # a model for running prose
            targets, named = targets or targets_above(DOUBTFUL, i, j, source)[:1], categories(scores.tags[0], i, j)
        for target in targets or NO_TARGET:
            metaphor = Metaphor(source, target, kind, float(sources[i, j]), **named)
            if not any(_is_variant(metaphor, better) for better in found):
                found.append(metaphor)
    return in_order(found)


def _is_variant(a: Metaphor, b: Metaphor) -> bool:
    """The same metaphor with other boundaries. Two whose sources overlap are still two if their targets do not."""
    return all(x.overlaps(y) for x, y in zip(a.spans, b.spans, strict=False))
