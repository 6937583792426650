"""GlobalPointer's scores for one sentence, and the entities that a threshold reads from them."""

import ipywidgets
import numpy as np
import pandas as pd

from sagelib.formats.sentences import stops
from sagelib.formats.text import check_text, safe
from sagelib.ner.entities import Entity
from sagelib.ner.recogniser import Recogniser
from sagelib.views import markup
from sagelib.views.spans import FULL_COLOUR, score_key, score_map, span_diagram
from sagelib.views.widgets.elements import About, Choice, Panel, SentenceBox, Tool, group, row

LONGEST = 60  # characters; the cells to draw grow with the square of this
LISTED = 8  # spans
HELP = (
    "Each grid holds one type's score for every span: the row is its first character, and the column its last. "
    "Hover on a cell to light up its span and read its score. The spans above the threshold are drawn below the text, "
    "and the true entities, where they are known, above it. A ✗ marks one that the other side lacks."
)


class SpanExplorer(Tool):
    """A sentence of `corpus` is shown with its true entities, and its gloss if it has one."""

    def __init__(self, model: Recogniser, start: str, corpus: pd.DataFrame | None = None) -> None:
        self.model = model
        self.known = {} if corpus is None else {item["text"]: item for item in corpus.to_dict("records")}
        self.threshold = ipywidgets.FloatSlider(
            0, min=-FULL_COLOUR, max=FULL_COLOUR, step=0.5, layout={"width": "190px"}
        )
        self.drawing, self.status = Panel().add_class("sage-maps"), Panel()
        self.picker = Choice(self.load, "The corpus", 210)
        sources = group("Sentence", SentenceBox(self.load), *[self.picker] * bool(self.known))
        super().__init__(row(sources, group("Threshold", self.threshold)), self.status, self.drawing, About(HELP))
        self.threshold.observe(lambda _: self._draw(), "value")
        self._load(start)
        self._show_picked()

    @property
    def entities(self) -> list[Entity]:
        above = np.argwhere(self.scores > self.threshold.value).tolist()
        return sorted(Entity.at(self.text, i, j, self.model.types[kind]) for kind, i, j in above)

    def load(self, text: str) -> None:
        with self.status.showing_errors():
            self._load(text)
        self._show_picked()

    def _load(self, text: str) -> None:
        check_text(text, LONGEST)
        self.scores, self.text = self.model.scores(text).numpy(), text
        for stop in stops(text):  # as in `predict`
            self.scores[:, : stop + 1, stop:] = -np.inf
        self._draw()

    def _show_picked(self) -> None:
        self.picker.show({text: text for text in self.known}, self.text, "or pick one from the corpus")

    def _draw(self) -> None:
        known, entities = self.known.get(self.text, {}), self.entities
        by_strength = sorted(zip(self.model.types, self.scores, strict=True), key=lambda pair: -pair[1].max())
        maps = (score_map(self.text, kind, scores, self.threshold.value) for kind, scores in by_strength)
        scores = {e: self.scores[self.model.types.index(e.type), e.start_idx, e.end_idx] for e in entities}
        best = sorted(entities, key=lambda entity: -scores[entity])[:LISTED]
        listed = " · ".join(
            [*(safe(f"{e.entity} {e.type} {scores[e]:+.1f}") for e in best), *["…"] * (len(entities) > LISTED)]
        )
        self.status.html = f"<b>Spans above the threshold: {len(entities)}.</b> {listed}"
        self.drawing.html = (
            markup.caption(self.text, known.get("gloss"))
            + markup.scrolling(span_diagram(self.text, known.get("entities"), entities))
            + f'{score_key()}<output></output><div class="sage-grid">'
            + "".join(f"<div>{drawing}</div>" for drawing in maps)
            + "</div>"
        )
