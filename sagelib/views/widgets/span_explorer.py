"""GlobalPointer's scores for one sentence, and the entities that a threshold reads from them."""

import ipywidgets
import numpy as np
import pandas as pd

from sagelib.formats.sentences import stops
from sagelib.formats.text import check_text
from sagelib.ner.entities import Entity
from sagelib.ner.recogniser import Recogniser
from sagelib.views import markup
from sagelib.views.spans import FULL_COLOUR, score_map, span_diagram
from sagelib.views.widgets.elements import Panel, SentenceBox, picker, row

LONGEST = 60  # characters; the cells to draw grow with the square of this


class SpanExplorer(ipywidgets.VBox):
    """A sentence of `corpus` is shown with its true entities, and its gloss if it has one."""

    def __init__(self, model: Recogniser, start: str, corpus: pd.DataFrame | None = None) -> None:
        self.model = model
        self.known = {} if corpus is None else {item["text"]: item for item in corpus.to_dict("records")}
        self.threshold = ipywidgets.FloatSlider(0, min=-FULL_COLOUR, max=FULL_COLOUR, step=0.5, description="threshold")
        self.drawing, self.status = Panel(), Panel()
        sources = [SentenceBox(self.load), *([picker(self.known, list(self.known), self.load)] if self.known else [])]
        super().__init__([row(*sources, self.threshold), self.status, self.drawing])
        self.threshold.observe(lambda _: self._draw(), "value")
        self._load(start)

    @property
    def entities(self) -> list[Entity]:
        above = np.argwhere(self.scores > self.threshold.value).tolist()
        return sorted(Entity.at(self.text, i, j, self.model.types[kind]) for kind, i, j in above)

    def load(self, text: str) -> None:
        with self.status.showing_errors():
            self._load(text)

    def _load(self, text: str) -> None:
        check_text(text, LONGEST)
        self.scores, self.text = self.model.scores(text).numpy(), text
        for stop in stops(text):  # as in `predict`
            self.scores[:, : stop + 1, stop:] = -np.inf
        self._draw()

    def _draw(self) -> None:
        known, entities = self.known.get(self.text, {}), self.entities
        maps = (
            score_map(self.text, kind, scores, self.threshold.value)
            for kind, scores in zip(self.model.types, self.scores, strict=True)
        )
        self.status.html = f"Spans above the threshold, marked ●: {len(entities)}. Hover on a cell to see its span."
        self.drawing.html = (
            markup.caption(self.text, known.get("gloss"))
            + markup.scrolling(span_diagram(self.text, known.get("entities"), entities))
            + '<div style="display:flex;flex-wrap:wrap;gap:6px;max-height:640px;overflow:auto">'
            + "".join(f"<div>{drawing}</div>" for drawing in maps)
            + "</div>"
        )
